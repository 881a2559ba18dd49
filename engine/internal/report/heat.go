package report

import (
	"bytes"
	"fmt"
	"math"
	"slices"
)

const (
	// shades is the number of colours, h0 and on in the style sheet.
	shades = 8
	// mostTips bounds the page's size: a tip takes ten times the bytes of its cell.
	mostTips = 2500
)

// heatMap has a line for each table, partition or band of partitions, and a cell for each slot.
type heatMap struct {
	figure
	Axis  axis
	Lines []heatLine
	// Least and Most are the ends of the scale of shades.
	Least, Most int64
}

type heatLine struct {
	Label string
	Total int64
	cells []int64
	// Paths has the SVG path of the cells of each shade.
	Paths [shades][]byte
	Tips  []tip
}

func (h *heatMap) addLine(label string) int {
	h.Lines = append(h.Lines, heatLine{Label: label, cells: make([]int64, h.Axis.Slots)})
	return len(h.Lines) - 1
}

func (h *heatMap) add(line, slot int, n int64) {
	h.Lines[line].cells[slot] += n
	h.Lines[line].Total += n
}

// draw shades the cells on a logarithmic scale, so that one burst does not wash out the rest.
func (h *heatMap) draw() {
	var filled []int64
	for _, line := range h.Lines {
		filled = append(filled, line.cells...)
	}
	if filled = slices.DeleteFunc(filled, func(n int64) bool { return n == 0 }); len(filled) == 0 {
		return
	}
	// A scale spans at least a factor of ten, or the noise in an even load would look like hot spots.
	h.Most = max(slices.Max(filled), 10)
	h.Least = min(slices.Min(filled), h.Most/10)
	span := math.Log(float64(h.Most) / float64(h.Least))
	for i := range h.Lines {
		line := &h.Lines[i]
		for slot, n := range line.cells {
			if n == 0 {
				continue
			}
			shade := int(math.Round((shades - 1) * (1 - math.Log(float64(h.Most)/float64(n))/span)))
			line.Paths[shade] = fmt.Appendf(line.Paths[shade], "M%d.05 0h.9v1h-.9z", slot)
			if len(filled) <= mostTips {
				line.Tips = append(line.Tips, tip{slot, clock(h.Axis.start(slot)) + "\n" + plural(n, "change")})
			}
		}
	}
}

func (r *reader) tableHeat(a axis, tables []tableRow) heatMap {
	h := heatMap{Axis: a}
	lines := map[table]int{}
	var names [][]byte
	for _, row := range tables {
		lines[row.Table] = h.addLine(row.Table.String())
		names = append(names, fmt.Appendf(nil, "(%s)", row.Table.condition()))
	}
	var t table
	var n int64
	r.slotted(&h.figure, a, fmt.Sprintf(`SELECT %s, schema_name, table_name, COUNT(*) AS changes
FROM changes
WHERE %s
GROUP BY slot, schema_name, table_name`, a.slot(), bytes.Join(names, []byte("\n   OR "))),
		func(slot int) { h.add(lines[t], slot, n) }, &t.Schema, &t.Name, &n)
	h.draw()
	return h
}
