package report

import (
	"cmp"
	"fmt"
	"slices"
)

const (
	// mostLines is the height of a heat map. Past it, a line is a band of partitions.
	mostLines = 40
	// mostBars is how many partitions the skew names.
	mostBars = 10
)

// partitionedTables are the busiest of the tables whose changes have partition ids.
type partitionedTables struct {
	figure
	Drawn []partitionedTable
	// Others is how many are not drawn.
	Others int64
}

type partitionedTable struct {
	Table table
	Skew  skew
	Heat  heatMap
	// Band is how many partitions share a line of Heat.
	Band  int
	Moves moveMatrix
}

func (r *reader) partitionedTables(a axis, limit int) (p partitionedTables) {
	var t table
	var all int64
	r.each(&p.figure, fmt.Sprintf(`SELECT schema_name, table_name, COUNT(*) OVER () AS partitioned_tables
FROM partition_stats
WHERE partition_id IS NOT NULL AND first_time IS NOT NULL
GROUP BY schema_name, table_name
ORDER BY SUM(inserts + updates + deletes + moves_in) DESC, schema_name, table_name
LIMIT %d`, limit), func() { p.Drawn = append(p.Drawn, partitionedTable{Table: t}) }, &t.Schema, &t.Name, &all)
	p.Others = all - int64(len(p.Drawn))
	for i := range p.Drawn {
		d := &p.Drawn[i]
		d.Skew, d.Moves = r.skew(d.Table), r.moves(d.Table)
		d.Heat, d.Band = r.partitionHeat(a, d.Table, d.Skew.parts)
	}
	return p
}

// label is the SQL for a partition's name. Without one it gives the epoch too,
// since an id alone can mean several partitions.
func label(prefix, id string) string {
	return fmt.Sprintf(`COALESCE(CONCAT(%[1]spartition_name, '/', %[1]ssubpartition_name), %[1]spartition_name,
                CONCAT('id ', %[2]s, ', epoch ', partition_epoch), 'unpartitioned')`, prefix, id)
}

// partsQuery gives a table's partitions in the table's order, the dropped ones first.
func partsQuery(t table) string {
	return fmt.Sprintf(`SELECT %s AS part,
       SUM(inserts + updates + deletes + moves_in) AS changes,
       ROW_NUMBER() OVER (ORDER BY MAX(partition_epoch), MAX(partition_id), MIN(partition_name)) AS place
FROM partition_stats
WHERE %s
GROUP BY part`, label("", "partition_id"), t.condition())
}

// skew is how a table's changes divide among its partitions.
type skew struct {
	figure
	parts                    []part
	Busiest                  []part
	Total, Partitions, Quiet int64
	// Profile is an SVG path with a column for each partition, in order: one unit wide, up to 100 high.
	Profile []byte
}

type part struct {
	Label   string
	Changes int64
}

func (r *reader) skew(t table) (s skew) {
	var p part
	r.each(&s.figure, partsQuery(t)+"\nORDER BY place", func() {
		s.parts, s.Total = append(s.parts, p), s.Total+p.Changes
		if s.Partitions++; p.Changes == 0 {
			s.Quiet++
		}
	}, &p.Label, &p.Changes, new(int))
	s.Busiest = slices.SortedStableFunc(slices.Values(s.parts), func(a, b part) int { return cmp.Compare(b.Changes, a.Changes) })
	if len(s.parts) > mostBars {
		s.Busiest = s.Busiest[:mostBars]
		s.Profile = []byte("M0 100")
		for _, p := range s.parts {
			s.Profile = fmt.Appendf(s.Profile, "V%.1fh1", 100-100*float64(p.Changes)/float64(max(s.Top().Changes, 1)))
		}
		s.Profile = append(s.Profile, "V100z"...)
	}
	return s
}

// Top is the busiest partition.
func (s skew) Top() part { return s.Busiest[0] }

// TimesAverage is the busiest partition's load over the average one's.
func (s skew) TimesAverage() float64 {
	return float64(s.Top().Changes) * float64(s.Partitions) / float64(max(s.Total, 1))
}

// Ends are the first and the last partition of Profile.
func (s skew) Ends() []part { return []part{s.parts[0], s.parts[len(s.parts)-1]} }

func (r *reader) partitionHeat(a axis, t table, parts []part) (h heatMap, band int) {
	if len(parts) > mostLines {
		parts = slices.DeleteFunc(slices.Clone(parts), func(p part) bool { return p.Changes == 0 })
	}
	h.Axis = a
	if band = (len(parts) + mostLines - 1) / mostLines; band > 1 {
		r.fillBands(&h, t, parts, band)
	} else {
		r.fillPartitions(&h, t, parts)
	}
	h.draw()
	return h, band
}

func (r *reader) fillPartitions(h *heatMap, t table, parts []part) {
	lines := map[string]int{}
	for _, p := range parts {
		lines[p.Label] = h.addLine(p.Label)
	}
	var p part
	r.slotted(&h.figure, h.Axis, fmt.Sprintf(`SELECT %s,
       %s AS part,
       COUNT(*) AS changes
FROM changes
WHERE %s
GROUP BY slot, part`, h.Axis.slot(), label("", "partition_id"), t.condition()), func(slot int) {
		if _, found := lines[p.Label]; !found { // A name that came back in another case.
			lines[p.Label] = h.addLine(p.Label)
		}
		h.add(lines[p.Label], slot, p.Changes)
	}, &p.Label, &p.Changes)
}

// fillBands leaves the banding to the query, whose groups are then few however many partitions there are.
func (r *reader) fillBands(h *heatMap, t table, parts []part, band int) {
	for run := range slices.Chunk(parts, band) {
		if len(run) == 1 {
			h.addLine(run[0].Label)
		} else {
			h.addLine(run[0].Label + " – " + run[len(run)-1].Label)
		}
	}
	var line int
	var n int64
	r.slotted(&h.figure, h.Axis, fmt.Sprintf(`WITH parts AS (
%s
), bands AS (
SELECT part, (ROW_NUMBER() OVER (ORDER BY place) - 1) DIV %d AS band FROM parts WHERE changes > 0
)
SELECT %s, band, COUNT(*) AS changes
FROM changes JOIN bands
  ON part = %s
WHERE %s
GROUP BY slot, band`, partsQuery(t), band, h.Axis.slot(), label("", "partition_id"), t.condition()),
		func(slot int) { h.add(line, slot, n) }, &line, &n)
}
