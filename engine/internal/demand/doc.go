// Package demand has only tests. They check that a query which reads some of the logs gives what a read
// of all would, and that it leaves the others alone.
package demand
