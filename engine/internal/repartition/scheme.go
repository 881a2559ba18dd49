package repartition

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/binlogsql/binlogsql/engine/internal/expr"
	"github.com/binlogsql/binlogsql/internal/schema/ddl"
	"github.com/binlogsql/binlogsql/internal/schema/partitions"
)

// scheme is a PARTITION BY clause. It implements logtable.Scheme.
type scheme struct {
	env *expr.Env
	// main is PARTITION BY, and sub is SUBPARTITION BY, with an empty method if there is none.
	main, sub level
	// defined has the partitions in order.
	defined []*partitions.Part
	// values has, for each partition of RANGE or LIST, the items of its VALUES. It is nil for MariaDB's DEFAULT.
	values [][]ddl.Expression
}

// level is one of the two ways in which a scheme divides rows.
type level struct {
	// method is spelt as in information_schema.
	method string
	// by is the expression, or the columns.
	by    []ddl.Expression
	count int
}

func (l level) is(method string) bool { return slices.Contains(strings.Fields(l.method), method) }

func parseScheme(env *expr.Env, clause string) (*scheme, error) {
	edit := ddl.ParsePartitioning(clause)
	layout, err := partitions.Apply(nil, edit)
	if err != nil {
		return nil, fmt.Errorf("cannot read the PARTITION BY clause: %w", err)
	}
	s := &scheme{
		env:     env,
		main:    level{edit.Method, ddl.ParseExpressions(edit.Expression), layout.Len()},
		sub:     level{edit.SubMethod, ddl.ParseExpressions(edit.SubExpression), edit.Subpartitions},
		defined: layout.Ordered(),
	}
	for _, p := range edit.Partitions {
		var values []ddl.Expression
		if p.Values != "DEFAULT" {
			values = ddl.ParseExpressions(p.Values)
		}
		s.values = append(s.values, values)
	}
	if err := s.checkMethods(edit); err != nil {
		return nil, err
	}
	return s, s.checkNames()
}

var (
	hashMethods    = []string{"HASH", "LINEAR HASH", "KEY", "LINEAR KEY"}
	boundedMethods = []string{"RANGE", "RANGE COLUMNS", "LIST", "LIST COLUMNS"}
)

// checkMethods refuses what the server would, whatever the table.
func (s *scheme) checkMethods(edit *ddl.PartitionEdit) error {
	lacksValues := edit.Partitions == nil || slices.ContainsFunc(edit.Partitions, func(p ddl.Partition) bool { return p.Values == "" })
	hashes := slices.Contains(hashMethods, s.main.method)
	switch {
	case !hashes && !slices.Contains(boundedMethods, s.main.method):
		return fmt.Errorf("there is no partitioning by %s", s.main.method)
	case s.main.is("RANGE") && (lacksValues || edit.Listed):
		return errors.New("RANGE needs a list of partitions, each with VALUES LESS THAN (…)")
	case s.main.is("LIST") && (lacksValues || edit.Bounded):
		return errors.New("LIST needs a list of partitions, each with VALUES IN (…)")
	case hashes && slices.ContainsFunc(edit.Partitions, func(p ddl.Partition) bool { return p.Values != "" }):
		return fmt.Errorf("the partitions of %s have no VALUES", s.main.method)
	case s.sub.count > 0 && (hashes || !slices.Contains(hashMethods, s.sub.method)):
		return errors.New("only RANGE and LIST have subpartitions, which take SUBPARTITION BY HASH or KEY")
	case s.sub.is("KEY") && len(s.sub.by) == 0:
		return errors.New("SUBPARTITION BY KEY must name its columns")
	case edit.Algorithm != "" && edit.Algorithm != "2":
		return fmt.Errorf("the hash of KEY ALGORITHM = %s is not known; leave that out to get the server's default", edit.Algorithm)
	}
	return nil
}

func (s *scheme) checkNames() error {
	taken := map[string]bool{}
	for _, p := range s.defined {
		names := []string{p.Name}
		for n := range s.sub.count {
			names = append(names, p.Subpartition(n))
		}
		for _, name := range names {
			if taken[strings.ToLower(name)] {
				return fmt.Errorf("two partitions are named %s", name)
			}
			taken[strings.ToLower(name)] = true
		}
	}
	return nil
}

func (s *scheme) IDs() int { return s.main.count * max(1, s.sub.count) }

func (s *scheme) Partition(id int) (name, subpartition string) {
	if s.sub.count == 0 {
		return s.defined[id].Name, ""
	}
	p := s.defined[id/s.sub.count]
	return p.Name, p.Subpartition(id % s.sub.count)
}
