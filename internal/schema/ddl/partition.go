package ddl

import (
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/binlogsql/binlogsql/internal/token"
)

// MaxPartitions is the most partitions, subpartitions included, that a table can have.
const MaxPartitions = 8192

// Action is what a statement does to a table's partitions.
type Action uint8

// The actions. Those from Repartition on change the list of partitions.
const (
	Keep     Action = iota // It may name some, as REBUILD does.
	Truncate               // Also DISCARD and IMPORT.
	Exchange
	Repartition
	Unpartition
	Add
	Drop
	Reorganize
	Coalesce
	// Detach and Attach are MariaDB's CONVERT PARTITION TO TABLE and its reverse.
	Detach
	Attach
)

// PartitionEdit is a statement's partitioning clause.
type PartitionEdit struct {
	Action Action
	// Error is why the partitions after this edit cannot be known.
	Error error
	// Names are existing partitions that it acts on.
	Names []string
	// Partitions are those that it defines. Count stands in where it gives only a number.
	Partitions []Partition
	Count      int
	// Listed tells that some have VALUES IN, and Bounded that some have VALUES LESS THAN.
	Listed, Bounded bool
	// Conditional is MariaDB's IF EXISTS or IF NOT EXISTS.
	Conditional bool

	// Method, Expression and Subpartitions belong to Repartition. Method is spelt as
	// in information_schema; Subpartitions is the number in each partition, or 0.
	Method, Expression string
	Subpartitions      int
	// SubMethod and SubExpression are those of SUBPARTITION BY.
	SubMethod, SubExpression string
	// Algorithm is that of KEY ALGORITHM = …, in either clause. It is empty for the default.
	Algorithm string
}

// ParsePartitioning reads a PARTITION BY clause that stands alone.
func ParsePartitioning(clause string) *PartitionEdit {
	var e PartitionEdit
	s := token.Scan(clause, token.Dialect{})
	if !s.Take("PARTITION", "BY") {
		e.fail(&s)
		return &e
	}
	e.partitionBy(&s)
	if s.Take(";"); !s.Done() {
		e.fail(&s)
	}
	return &e
}

// Shifts tells whether ids may mean something else after the edit.
func (e *PartitionEdit) Shifts() bool { return e.Action >= Repartition || e.Error != nil }

// RemovesRows tells whether rows leave or enter the table without being logged.
func (e *PartitionEdit) RemovesRows() bool {
	return slices.Contains([]Action{Truncate, Exchange, Drop, Detach, Attach}, e.Action)
}

// Partition is a partition's definition.
type Partition struct {
	Name string
	// Values is what stands in VALUES LESS THAN (...) or VALUES IN (...), or DEFAULT.
	Values string
	// Subpartitions is nil where the server names them.
	Subpartitions []string
}

// partitionCommand reads a command on partitions, if one comes next. It ends the statement.
func (r *reader) partitionCommand(s *token.Scanner) bool {
	e := &r.Change.Partitions
	if s.Take("CONVERT", "TABLE") {
		e.Action = Attach
		r.table(s)
		s.Take("TO")
		e.definition(s)
		return true
	}
	ahead := *s
	verb := ahead.Next()
	if !ahead.Take("PARTITION") {
		return false
	}
	*s = ahead
	e.Conditional = conditional(s)
	s.TakeAny("NO_WRITE_TO_BINLOG", "LOCAL")
	switch {
	case verb.Is("ADD"):
		e.Action = Add
		if s.Take("PARTITIONS") {
			e.Count = e.number(s)
		} else {
			e.definitions(s)
		}
	case verb.Is("COALESCE"):
		e.Action, e.Count = Coalesce, e.number(s)
	case verb.Is("DROP"):
		e.Action = Drop
		e.names(s)
	case verb.Is("REORGANIZE"):
		e.Action = Reorganize
		e.names(s)
		s.Take("INTO")
		e.definitions(s)
	case verb.IsAny("EXCHANGE", "CONVERT"):
		if e.Action = Exchange; verb.Is("CONVERT") {
			e.Action = Detach
		}
		e.names(s)
		if s.TakeAny("WITH", "TO") && s.Take("TABLE") {
			r.table(s)
		}
	case verb.IsAny("TRUNCATE", "DISCARD", "IMPORT"):
		e.Action, r.Change.SwapsTablespace = Truncate, !verb.Is("TRUNCATE")
		e.names(s)
	case verb.IsAny("REBUILD", "ANALYZE", "OPTIMIZE", "CHECK", "REPAIR"):
		r.Repairs = verb.Is("REPAIR")
		e.names(s)
	default:
		e.fail(s)
	}
	return true
}

func (e *PartitionEdit) fail(s *token.Scanner) {
	if e.Error == nil {
		e.Error = stuck(s)
	}
}

func (e *PartitionEdit) names(s *token.Scanner) {
	for !s.Take("ALL") {
		if !s.IsName() || len(e.Names) == MaxPartitions {
			e.fail(s)
			return
		}
		if e.Names = append(e.Names, s.Next().Value()); !s.Take(",") {
			return
		}
	}
}

func (e *PartitionEdit) number(s *token.Scanner) int {
	n, err := strconv.Atoi(s.Raw)
	if err != nil || n < 1 || n > MaxPartitions {
		e.fail(s)
		return 0
	}
	s.Next()
	return n
}

// partitionBy reads what follows PARTITION BY.
func (e *PartitionEdit) partitionBy(s *token.Scanner) {
	e.Action, e.Count = Repartition, 1
	e.Method, e.Expression = e.method(s)
	counted, subcounted := s.Take("PARTITIONS"), false
	if counted {
		e.Count = e.number(s)
	}
	if s.Take("SUBPARTITION", "BY") {
		e.SubMethod, e.SubExpression = e.method(s)
		if e.Subpartitions, subcounted = 1, s.Take("SUBPARTITIONS"); subcounted {
			e.Subpartitions = e.number(s)
		}
	}
	if s.Is("(") {
		e.definitions(s)
	}
	if e.Error == nil && e.Partitions != nil {
		e.checkCounts(counted, subcounted)
	}
	if !s.Done() && !s.IsAny("START", "AS", "IGNORE", "REPLACE", ";") {
		e.fail(s)
	}
}

// checkCounts compares the partitions that are defined with any PARTITIONS n and SUBPARTITIONS n, and with each other.
func (e *PartitionEdit) checkCounts(counted, subcounted bool) {
	named := len(e.Partitions[0].Subpartitions)
	switch {
	case counted && e.Count != len(e.Partitions):
		e.Error = fmt.Errorf("it says PARTITIONS %d, but defines %d", e.Count, len(e.Partitions))
	case named > 0 && subcounted && named != e.Subpartitions:
		e.Error = fmt.Errorf("it says SUBPARTITIONS %d, but defines %d", e.Subpartitions, named)
	case slices.ContainsFunc(e.Partitions, func(p Partition) bool { return len(p.Subpartitions) != named }):
		e.Error = errors.New("its partitions define different numbers of subpartitions")
	case named > 0:
		e.Subpartitions = named
	}
}

func (e *PartitionEdit) method(s *token.Scanner) (method, expression string) {
	if s.Take("LINEAR") {
		method = "LINEAR "
	}
	kind := keyword(s, "RANGE", "LIST", "HASH", "KEY")
	method += kind
	if s.TakeAny("COLUMNS", "FIELDS") {
		method += " COLUMNS"
	}
	if s.Take("ALGORITHM", "=") {
		e.Algorithm = s.Next().Value()
	}
	inside, ok := s.Group()
	if !ok || kind == "" {
		e.fail(s)
	}
	return method, inside.Rest()
}

func (e *PartitionEdit) definitions(s *token.Scanner) {
	list, ok := s.Group()
	if !ok || list.Done() {
		e.fail(s)
	}
	for e.Error == nil && !list.Done() {
		item := list.Item()
		e.definition(&item)
	}
}

func (e *PartitionEdit) definition(s *token.Scanner) {
	s.Take("PARTITION") // MariaDB lets it be left out.
	if !s.IsName() {
		e.fail(s)
		return
	}
	if len(e.Partitions) == MaxPartitions {
		e.Error = fmt.Errorf("it has over %d partitions", MaxPartitions)
		return
	}
	p := Partition{Name: s.Next().Value()}
	e.Listed, e.Bounded = e.Listed || s.Sees("VALUES", "IN"), e.Bounded || s.Sees("VALUES", "LESS")
	if s.Take("VALUES", "LESS", "THAN") || s.Take("VALUES", "IN") || s.Is("DEFAULT") {
		if p.Values = keyword(s, "MAXVALUE", "DEFAULT"); p.Values == "" {
			values, _ := s.Group()
			p.Values = values.Rest()
		}
	}
	if s.Until(func(s *token.Scanner) bool { return s.IsAny("(", "PARTITION", "VALUES") }); !s.Done() && !s.Is("(") {
		e.fail(s)
	}
	list, _ := s.Group()
	for item := range list.Items() {
		if !item.Take("SUBPARTITION") {
			e.fail(item)
		}
		p.Subpartitions = append(p.Subpartitions, item.Value())
	}
	e.Partitions = append(e.Partitions, p)
}
