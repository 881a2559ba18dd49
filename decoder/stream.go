package decoder

import "github.com/binlogsql/binlogsql/decoder/row"

// Stream is the changes of one kind, to one table, in the same partitions and
// with the same flags, within one file and between two definitions. Most of what
// queries filter and group by is constant within it.
type Stream struct {
	File *File
	// Table is as the table map gives it.
	Table *row.Table
	Kind  row.Kind
	Flags row.Flags
	// Partition is the logged id, for an update the target, and Source an update's
	// source. They are -1 where none is logged.
	Partition, Source int32
	// Slot is small, and differs among the streams that a cursor has in use. It
	// lets the caller keep what it knows of a stream in a slice.
	Slot int

	step       int
	definition *Definition
}

// Definition is what is known of the table at that point in the logs. The first
// call for a series replays its DDL.
func (s *Stream) Definition() *Definition {
	if s.definition == nil {
		s.definition = s.File.Series.Timeline().At(s.step, s.Table)
	}
	return s.definition
}

// Name is the table's.
func (s *Stream) Name() TableName { return TableName{Schema: s.Table.Schema, Table: s.Table.Name} }

// Moves tells whether the stream's rows change partition.
func (s *Stream) Moves() bool { return s.Source >= 0 && s.Source != s.Partition }

func newStream(c *Chunk, table *loggedTable, key streamKey) *Stream {
	return &Stream{File: c.File, Table: table.table, Kind: key.kind(), Flags: key.flags(), Partition: key.partition(), Source: key.source(), step: c.step}
}

// streams gives a cursor the same Stream for the same key, as long as it stays
// within a file and a step.
type streams struct {
	chunk  *Chunk
	byKey  map[streamKey]*Stream
	recent recent[*Stream]
}

func (s *streams) enter(c *Chunk) {
	if s.chunk == nil || s.chunk.File != c.File || s.chunk.step != c.step {
		for key := range s.byKey {
			s.recent.put(uint64(key), nil, 0)
		}
		s.byKey = map[streamKey]*Stream{}
	}
	s.chunk = c
}

// find takes a key that holds the table's serial.
func (s *streams) find(table *loggedTable, key streamKey) *Stream {
	stream := s.byKey[key]
	if stream == nil {
		stream = newStream(s.chunk, table, key)
		stream.Slot, s.byKey[key] = len(s.byKey), stream
	}
	s.recent.put(uint64(key), stream, len(s.byKey))
	return stream
}

// stored takes a key from the summary, which numbers tables its own way.
func (s *streams) stored(key streamKey) *Stream {
	table := s.chunk.File.summary.tables[key.table()]
	key = key.withTable(table.serial)
	if stream := s.recent.get(uint64(key)); stream != nil {
		return stream
	}
	return s.find(table, key)
}

// Streams returns each stream of the logs, in the window or not, in the order
// of their first rows. The streams are the caller's own.
func (s *Snapshot) Streams() (all []*Stream) {
	for _, f := range s.files {
		for _, u := range f.summary.Uses {
			all = append(all, f.streamOf(u))
		}
	}
	return all
}

func (f *File) streamOf(u use) *Stream {
	return newStream(&f.chunks[u.Chunk], f.summary.tables[u.Key.table()], u.Key)
}
