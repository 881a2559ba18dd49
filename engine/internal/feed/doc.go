// Package feed takes the changes in the logs to a sink: those that meet a condition, in order, from a
// checkpoint on. It has three parts.
//
//   - Checkpoint (feed.go). A Feed cuts what follows a checkpoint into steps of whole transactions. It
//     gives each step's Changes to a Sink, and then the checkpoint after them. It can wait for more.
//   - Selection (select.go, list.go). A condition runs once, as a query over the table changes, and the
//     places of its rows go into a List, which the budget spills as it needs to.
//   - Order (walk.go, walker.go). Walk gives the chunks of some Changes to workers, and hands on their output
//     in the chunks' order. Each worker has a Walker, which steps through a chunk's committed
//     changes and tells which are selected.
//
// The commands use them like this:
//
//	               starts from   steps of       selects  its sink
//	follow         its file      64 MB          no       runs the user's query on each step, for ever
//	export         its folder    1 GB           yes      walks, writes Parquet, and commits it with the checkpoint
//	EachPartition  the start     1 GB           yes      walks, and queues changes for each partition's consumer
//	replay         its table     1 GB, exact    yes      walks once for each lane, and commits with the lane's place
//	undo           no Feed: one call of Select           walks several times, mostly from the last chunk to the first
//
// Buffers and lists are on the budget account of the context that they are given.
package feed
