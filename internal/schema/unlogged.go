package schema

import (
	"github.com/binlogsql/binlogsql/decoder/row"
	"github.com/binlogsql/binlogsql/internal/token"
)

// Engines that decide what becomes of rows, as Engine spells them.
const (
	InnoDB    = "innodb"
	Blackhole = "blackhole"
	Memory    = "memory"
)

// Engine is a table's storage engine at a step, in lower case. It is empty where no
// definition names one: the log does not hold the server's default.
func (t *Timeline) Engine(step int, name Name) string {
	v := t.at(step, name)
	if v == nil {
		return ""
	}
	if engine := v.allLinks().Engine; engine != "heap" {
		return engine
	}
	return Memory
}

// Discards tells whether a table's engine at a step is known to be BLACKHOLE.
func (t *Timeline) Discards(step int, name Name) bool {
	tr := t.tracks[t.key(name)]
	return tr != nil && tr.family.mayDiscard && t.Engine(step, name) == Blackhole
}

// ParentIndexes finds in the parent the columns that the key refers to. It gives nil if they are not known.
func (c *Cascade) ParentIndexes(parent *row.Table) (columns []int) {
	for _, name := range c.ParentColumns {
		i := parent.Index(name)
		if i < 0 {
			return nil
		}
		columns = append(columns, i)
	}
	if c.ParentColumns == nil {
		columns = parent.PrimaryKey
	}
	if len(columns) != len(c.Columns) {
		return nil
	}
	return columns
}

// RowEnd is the column that ends a row's time in a system-versioned table, or -1.
func (r *Resolved) RowEnd() int {
	for _, b := range r.version.columns {
		if s := b.get(); s != nil && s.Placed() && s.Fit(r.Table) == nil {
			return s.RowEnd()
		}
	}
	return -1
}

// Spares tells whether the statement that follows a step is known to have kept a table's rows,
// though its kind can remove some.
func (t *Timeline) Spares(step int, name Name, doubt Doubt) bool {
	switch doubt {
	case Repairs:
		return t.Engine(step, name) == InnoDB
	case Relists:
		before, known := t.listedValues(step, name)
		after, _ := t.listedValues(step+1, name)
		for value := range before {
			known = known && after[value]
		}
		return known || after["DEFAULT"]
	}
	return false
}

// listedValues has the values of a table's LIST partitions, as they are written.
func (t *Timeline) listedValues(step int, name Name) (values map[string]bool, all bool) {
	v := t.at(step, name)
	if v == nil {
		return nil, false
	}
	l := v.partitioning(nil).get()
	if l == nil {
		return nil, false
	}
	values = map[string]bool{}
	for id := range l.IDs() {
		part := l.At(id)
		if part == nil || part.Bound() == "" {
			return values, false
		}
		list := token.Scan(part.Bound(), token.Dialect{})
		for item := range list.Items() {
			values[item.Rest()] = true
		}
	}
	return values, true
}
