// Package join joins a stream of rows with a table built in memory.
package join

import (
	"fmt"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
)

// Pair is two expressions of one type that a condition compares: one over the
// built rows, and one over the streamed row.
type Pair struct {
	Built, Streamed sql.Expression
	// NullSafe marks a key compared with <=>.
	NullSafe bool
}

// Match is the part of a join's condition that a Table can look up. With no
// part at all, every built row is a candidate.
type Match struct {
	// Keys are equal in every row found.
	Keys []Pair
	// In every row found, Low has Built <= Streamed and High has Built >= Streamed.
	Low, High *Pair
}

// Side tells which rows an expression reads.
type Side int8

// The sides. Mixed is any other expression: of both sides, of none, or random.
const (
	Mixed Side = iota
	BuiltSide
	StreamedSide
)

// Split takes from a list of conjuncts what a Table can look up, and returns
// the conjuncts that are still to be tested on the rows found. The caller
// still has to give each pair one type.
func Split(conjuncts []sql.Expression, sideOf func(sql.Expression) Side) (m Match, residual []sql.Expression) {
	for _, conjunct := range conjuncts {
		operator, pair := compared(conjunct, sideOf)
		switch {
		case operator == "=" || operator == "<=>":
			pair.NullSafe = operator == "<=>"
			m.Keys = append(m.Keys, pair)
			continue
		case operator == "<" && m.Low == nil:
			m.Low = &pair
		case operator == ">" && m.High == nil:
			m.High = &pair
		}
		residual = append(residual, conjunct)
	}
	return m, residual
}

// compared reads a conjunct as "built OPERATOR streamed", with < for <= and > for >=.
func compared(conjunct sql.Expression, sideOf func(sql.Expression) Side) (operator string, _ Pair) {
	var mirrored string
	switch conjunct.(type) {
	case *expression.Equals:
		operator, mirrored = "=", "="
	case *expression.NullSafeEquals:
		operator, mirrored = "<=>", "<=>"
	case *expression.LessThan, *expression.LessThanOrEqual:
		operator, mirrored = "<", ">"
	case *expression.GreaterThan, *expression.GreaterThanOrEqual:
		operator, mirrored = ">", "<"
	default:
		return "", Pair{}
	}
	left, right := conjunct.Children()[0], conjunct.Children()[1]
	a, b := sideOf(left), sideOf(right)
	if _, isRow := left.(expression.Tuple); isRow || a == Mixed || b == Mixed || a == b {
		return "", Pair{}
	}
	if a == StreamedSide {
		return mirrored, Pair{Built: right, Streamed: left}
	}
	return operator, Pair{Built: left, Streamed: right}
}

// Map returns the match with each pair changed.
func (m Match) Map(change func(Pair) Pair) Match {
	var changed Match
	for _, key := range m.Keys {
		changed.Keys = append(changed.Keys, change(key))
	}
	if m.Low != nil {
		changed.Low = new(change(*m.Low))
	}
	if m.High != nil {
		changed.High = new(change(*m.High))
	}
	return changed
}

// Mirror returns the same match for a join whose sides have changed places.
func (m Match) Mirror() Match {
	m = m.Map(func(p Pair) Pair { return Pair{Built: p.Streamed, Streamed: p.Built, NullSafe: p.NullSafe} })
	m.Low, m.High = m.High, m.Low
	return m
}

func (m Match) String() string {
	var parts []string
	for _, key := range m.Keys {
		parts = append(parts, fmt.Sprintf("key %s = %s", key.Streamed, key.Built))
	}
	if m.Low != nil {
		parts = append(parts, fmt.Sprintf("range %s from %s", m.Low.Streamed, m.Low.Built))
	}
	if m.High != nil {
		parts = append(parts, fmt.Sprintf("range %s to %s", m.High.Streamed, m.High.Built))
	}
	if parts == nil {
		return "every row"
	}
	return strings.Join(parts, ", ")
}
