package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
)

// mostSides is the width and the height of a move matrix.
const mostSides = 12

// moveMatrix counts the rows that updates moved, between the partitions of the largest flows.
type moveMatrix struct {
	figure
	Sources, Targets []side
	cells            map[[2]string]int64
	// Elsewhere is how many of the Total moves the matrix has no room for.
	Total, Elsewhere, most int64
}

type side struct {
	Label     string
	epoch, id int64
}

type moveCell struct {
	Moves int64
	Shade int
}

type flow struct {
	From, To string
	moveCell
}

func (r *reader) moves(t table) moveMatrix {
	m := moveMatrix{cells: map[[2]string]int64{}}
	var from, to side
	var n int64
	r.each(&m.figure, fmt.Sprintf(`SELECT %s AS source,
       %s AS target,
       moves, partition_epoch, source_partition, target_partition
FROM partition_moves
WHERE %s
ORDER BY moves DESC`, label("source_", "source_partition"), label("target_", "target_partition"), t.condition()), func() {
		to.epoch = from.epoch
		m.add(from, to, n)
	}, &from.Label, &to.Label, &n, &from.epoch, &from.id, &to.id)
	for _, sides := range [][]side{m.Sources, m.Targets} {
		slices.SortStableFunc(sides, func(a, b side) int { return cmp.Or(cmp.Compare(a.epoch, b.epoch), cmp.Compare(a.id, b.id)) })
	}
	return m
}

// add takes the flows largest first. A flow is left out only if one of its ends has
// no room, now or later, so an empty cell always means no moves.
func (m *moveMatrix) add(from, to side, n int64) {
	m.Total += n
	sources, targets := including(m.Sources, from), including(m.Targets, to)
	if max(len(sources), len(targets)) > mostSides {
		m.Elsewhere += n
		return
	}
	key := [2]string{from.Label, to.Label}
	m.Sources, m.Targets, m.cells[key] = sources, targets, m.cells[key]+n
	m.most = max(m.most, m.cells[key])
}

func including(sides []side, s side) []side {
	if slices.ContainsFunc(sides, func(other side) bool { return other.Label == s.Label }) {
		return sides
	}
	return append(sides, s)
}

// Flows lists the filled cells, largest first, for a page too narrow for the matrix.
func (m moveMatrix) Flows() (flows []flow) {
	for _, from := range m.Sources {
		for _, to := range m.Targets {
			if c := m.Cell(from, to); c.Moves > 0 {
				flows = append(flows, flow{from.Label, to.Label, c})
			}
		}
	}
	slices.SortStableFunc(flows, func(a, b flow) int { return cmp.Compare(b.Moves, a.Moves) })
	return flows
}

// Cell is the flow between two sides.
func (m moveMatrix) Cell(from, to side) moveCell {
	n := m.cells[[2]string{from.Label, to.Label}]
	return moveCell{n, int((shades - 1) * math.Sqrt(float64(n)/float64(m.most)))}
}
