package report

import "fmt"

// writes is a stacked column for each slot, with DDL marked. Its SVG is one unit
// wide for each slot, and 100 high.
type writes struct {
	figure
	Axis axis
	// Top is the round number at the top of the scale.
	Top, Middle, Peak int64
	PeakSlot          int
	// PeakX is its place as an SVG length.
	PeakX                     string
	Inserts, Updates, Deletes []byte // SVG paths
	Tips                      []tip
	Marks                     []mark
	// Unmarked counts the DDL from before or after the axis.
	Unmarked int64
}

// tip is the text that shows when the pointer rests on a slot.
type tip struct {
	Slot int
	Text string
}

func (r *reader) writes(a axis, ddl ddlList) writes {
	w := writes{Axis: a}
	columns := make([]counts, a.Slots)
	var kind string
	var n int64
	r.slotted(&w.figure, a, "SELECT "+a.slot()+`, type, COUNT(*) AS changes
FROM changes
GROUP BY slot, type`, func(slot int) {
		c := &columns[slot]
		*map[string]*int64{"INSERT": &c.Inserts, "UPDATE": &c.Updates, "DELETE": &c.Deletes}[kind] = n
	}, &kind, &n)
	w.draw(columns)
	r.markDDL(&w, ddl)
	return w
}

func (w *writes) draw(columns []counts) {
	for slot, c := range columns {
		if c.Changes() > w.Peak {
			w.Peak, w.PeakSlot, w.PeakX = c.Changes(), slot, w.Axis.x(float64(slot)+0.5)
		}
	}
	w.Top = roundUp(w.Peak)
	w.Middle = w.Top / 2
	for slot, c := range columns {
		if c.Changes() == 0 {
			continue
		}
		// The least of columns must still be told from none.
		unit := max(100/float64(w.Top), 0.8/float64(c.Changes()))
		y := 100.0
		stack := func(path []byte, n int64) []byte {
			if n == 0 {
				return path
			}
			height := unit * float64(n)
			y -= height
			return fmt.Appendf(path, "M%d.08 %.2fh.84v%.2fh-.84z", slot, y, height)
		}
		w.Inserts, w.Updates, w.Deletes = stack(w.Inserts, c.Inserts), stack(w.Updates, c.Updates), stack(w.Deletes, c.Deletes)
		w.Tips = append(w.Tips, tip{slot, fmt.Sprintf("%s\n%s, %s, %s",
			clock(w.Axis.start(slot)), plural(c.Inserts, "insert"), plural(c.Updates, "update"), plural(c.Deletes, "delete"))})
	}
}

// roundUp returns a round, even number that is n or a little more.
func roundUp(n int64) int64 {
	for scale := int64(1); ; scale *= 10 {
		for _, digits := range []int64{2, 4, 6, 8, 10, 12, 16} {
			if digits*scale >= n {
				return digits * scale
			}
		}
	}
}
