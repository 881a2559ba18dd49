package decoder

import (
	"bytes"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/binlogsql/binlogsql/decoder/row"
	"github.com/binlogsql/binlogsql/internal/schema"
)

// tableMap is the bytes that define a table, and how to read them.
type tableMap struct {
	Definition []byte
	Dialect    row.Dialect
}

// loggedTable is a distinct table map, parsed once for all files and workers.
type loggedTable struct {
	tableMap
	table  *row.Table
	serial uint32
	// marksEpoch: it is the epochTable.
	marksEpoch bool
}

// epochTable is mapped by NDB ahead of all the rows of each epoch.
var epochTable = schema.Name{Schema: "mysql", Table: "ndb_apply_status"}

// loggedTables finds a loggedTable by its bytes.
type loggedTables struct {
	mu    sync.Mutex
	known map[string]*loggedTable
	key   []byte
	// memory is about the number of bytes that they take.
	memory atomic.Int64
}

func (l *loggedTables) intern(m tableMap) (*loggedTable, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.key = append(append(l.key[:0], byte(m.Dialect)), m.Definition...)
	if found := l.known[string(l.key)]; found != nil {
		return found, nil
	}
	table, err := row.ParseTableMap(m.Definition, m.Dialect)
	if err != nil {
		return nil, err
	}
	if len(l.known) == mostTables {
		return nil, fmt.Errorf("the logs have more than %d different table maps: read fewer files at once", mostTables)
	}
	logged := &loggedTable{
		tableMap: tableMap{bytes.Clone(m.Definition), m.Dialect}, table: table, serial: uint32(len(l.known)),
		marksEpoch: schema.Name{Schema: table.Schema, Table: table.Name} == epochTable,
	}
	l.known[string(l.key)] = logged
	l.memory.Add(logged.memory())
	return logged, nil
}

// mapping is what a table id stands for.
type mapping struct {
	// loggedTable is a copy of *logged. With thousands of tables, following the pointer misses the processor's cache.
	loggedTable
	logged *loggedTable
	id     uint64
	// statement is the last one that mapped the id, and counted the last
	// transaction that listed the table.
	statement, counted uint64
}

type savedMap struct {
	ID  uint64
	Map tableMap
}

// tableMaps holds one walker's table ids. A server repeats the map before each
// statement, so the usual case is one comparison of bytes.
type tableMaps struct {
	logged                 *loggedTables
	byID                   map[uint64]*mapping
	recent                 recent[*mapping]
	current                []*mapping
	statement, transaction uint64
}

func (m *mapping) is(definition []byte, dialect row.Dialect) bool {
	return m.Dialect == dialect && bytes.Equal(m.Definition, definition)
}

// lookUp makes an id stand for a table map.
func (t *tableMaps) lookUp(id uint64, given tableMap) (*mapping, error) {
	m := t.byID[id]
	if m == nil || !m.is(given.Definition, given.Dialect) {
		logged, err := t.logged.intern(given)
		if err != nil {
			return nil, err
		}
		// A busy table cache hands out ids without end.
		const mostIDs = 1 << 16
		if t.byID == nil || len(t.byID) > mostIDs && len(t.current) == 0 {
			t.byID, t.recent = map[uint64]*mapping{}, recent[*mapping]{}
		}
		m = &mapping{loggedTable: *logged, logged: logged, id: id}
		t.byID[id] = m
	}
	t.recent.put(id, m, len(t.byID))
	return m, nil
}

// use notes that the current statement has mapped the id.
func (t *tableMaps) use(m *mapping) {
	if m.statement != t.statement {
		m.statement = t.statement
		t.current = append(t.current, m)
	}
}

// find returns nil unless the current statement mapped the id.
func (t *tableMaps) find(id uint64) *mapping {
	if len(t.current) == 0 {
		return nil
	}
	if latest := t.current[len(t.current)-1]; latest.id == id {
		return latest
	}
	return t.findEarlier(id)
}

func (t *tableMaps) findEarlier(id uint64) *mapping {
	if m := t.byID[id]; m != nil && m.statement == t.statement {
		return m
	}
	return nil
}

func (t *tableMaps) endStatement() {
	t.statement++
	t.current = t.current[:0]
}

func (t *tableMaps) saved() []savedMap {
	saved := make([]savedMap, len(t.current))
	for i, m := range t.current {
		saved[i] = savedMap{m.id, m.tableMap}
	}
	return saved
}
