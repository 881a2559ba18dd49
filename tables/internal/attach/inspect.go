package attach

import (
	"context"
	"errors"
	"slices"

	"github.com/binlogsql/binlogsql/internal/fault"
	"github.com/binlogsql/binlogsql/internal/parallel"
)

// kept tells which rows of a piece are data, by their places.
type kept struct {
	From, To int32
	// Dropped are places between those, in order.
	Dropped []int32
}

func (k *kept) has(place int32) bool {
	if len(k.Dropped) > 0 {
		if _, dropped := slices.BinarySearch(k.Dropped, place); dropped {
			return false
		}
	}
	return k.From <= place && place < k.To
}

func (k *kept) count() int { return int(k.To-k.From) - len(k.Dropped) }

// inspection is the one pass in which a report is checked for all that could be misread, whatever
// its size. Workers read and survey the pieces. The checks then take them in order, and keep only
// what the next piece needs.
type inspection struct {
	*report
	header row
	// keys and surveys describe the columns so far. places finds a key.
	keys    []key
	places  map[string]int
	surveys []survey
	kept    []kept

	widths  widths
	headers laterHeaders
	totals  totals
	// lastNumber is that of the last row so far, be it data or not.
	lastNumber int
}

// surveyed is a piece's rows of data, and a survey of each of their columns.
type surveyed struct {
	*grid
	piece, lastNumber int
	surveys           []survey
}

// inspect finds the rows of data in each piece, and surveys their columns.
func (r *report) inspect() (*inspection, error) {
	if err := r.checkFormulas(r.opts); err != nil {
		return nil, err
	}
	memory := scratch{meter: r.meter}
	defer memory.release()
	header, err := r.findHeader(&memory)
	if err != nil {
		return nil, err
	}
	for firstIsTotal := false; ; firstIsTotal = true {
		n := &inspection{
			report: r, header: header, places: map[string]int{}, kept: make([]kept, r.pieces),
			widths:  widths{want: int(header.width), used: len(header.cells)},
			headers: laterHeaders{report: r, header: header, kept: scratch{meter: r.meter}},
			totals:  totals{report: r, firstIsTotal: firstIsTotal},
		}
		if err := n.run(); !errors.Is(err, errTotalOnTop) {
			return n, err
		}
	}
}

// surveyor is the worker of an inspection.
type surveyor struct {
	*report
	headerNumber int
}

// surveyCost is about what the survey of one column takes.
const surveyCost = 1 << 10

func (w surveyor) Do(_ context.Context, piece int, emit func(*surveyed) error) error {
	g, err := w.read(piece)
	if err != nil {
		return err
	}
	s := &surveyed{grid: g, piece: piece}
	if len(g.rows) > 0 {
		s.lastNumber = g.rows[len(g.rows)-1].number
	}
	g.rows = w.opts.within(g.rows[find(g.rows, w.headerNumber+1):])
	s.surveys = w.survey(g.rows)
	if err := g.memory.grow(len(s.surveys) * surveyCost); err != nil {
		return err
	}
	return emit(s)
}

func (surveyor) Close() {}

func (n *inspection) run() error {
	defer n.headers.kept.release()
	job := parallel.Start(n.ctx, parallel.Work{Parts: n.pieces, Threads: n.threads, Ahead: 1}, func() surveyor { return surveyor{n.report, n.header.number} })
	defer job.Close()
	// A piece waits for the next, since a last row is judged differently.
	var waiting *surveyed
	for {
		s, err := job.Next()
		if fault.Ended(err) {
			break
		}
		if err == nil {
			err = n.checkLayout(s)
		}
		if err != nil {
			return err
		}
		if len(s.rows) == 0 {
			s.memory.release()
			continue
		}
		if err := n.finish(waiting, &s.rows[0]); err != nil {
			return err
		}
		waiting = s
	}
	if err := n.finish(waiting, nil); err != nil {
		return err
	}
	n.widen(max(len(n.header.cells), len(n.keys)))
	return n.totals.checkTop()
}

func (n *inspection) checkLayout(s *surveyed) error {
	if n.lastNumber = max(n.lastNumber, s.lastNumber); len(s.rows) > 0 {
		n.kept[s.piece] = kept{From: s.rows[0].place, To: s.rows[len(s.rows)-1].place + 1}
	}
	if n.named {
		return n.align(s)
	}
	if n.separator != 0 {
		if err := n.widths.check(s.rows); err != nil {
			return err
		}
	}
	if n.opts.headers == keepRows {
		return nil
	}
	repeats, err := n.headers.check(s.rows)
	n.drop(s, repeats)
	return err
}

// align puts a piece's columns, which are in the order of its own keys, in the places that the report has for them.
func (n *inspection) align(s *surveyed) error {
	places, moved := make([]int, len(s.keys)), false
	for i, k := range s.keys {
		place, known := n.places[k.name]
		if !known {
			if place = len(n.keys); place == maxColumns {
				return errTooWide
			}
			n.keys, n.places[k.name] = append(n.keys, k), place
		}
		own := &n.keys[place]
		own.documents, own.strings = own.documents || k.documents, own.strings || k.strings
		places[i], moved = place, moved || place != i
	}
	if !moved {
		return nil
	}
	width := slices.Max(places) + 1
	if err := s.memory.grow(width * (len(s.rows)*cellCost + surveyCost)); err != nil {
		return err
	}
	for i := range s.rows {
		cells := make([]string, width)
		for from, text := range s.rows[i].cells {
			cells[places[from]] = text
		}
		s.rows[i].cells = cells
	}
	surveys := make([]survey, width)
	for from := range s.surveys {
		surveys[places[from]] = s.surveys[from]
	}
	s.surveys = surveys
	return nil
}

// finish looks for totals in a piece, and adds the rest to the surveys. next is the row after it, or nil.
func (n *inspection) finish(s *surveyed, next *row) error {
	if s == nil {
		return nil
	}
	defer s.memory.release()
	if n.opts.totals != keepRows {
		// A bound at the very last row can only be meant to keep that row.
		lastIsData := n.opts.lastRow == n.lastNumber && n.opts.totals == ""
		totals, err := n.totals.check(s.rows, s.surveys, next, lastIsData)
		if err != nil {
			return err
		}
		n.drop(s, totals)
	}
	n.widen(len(s.surveys))
	for place := range s.surveys {
		n.surveys[place].join(&s.surveys[place])
	}
	return nil
}

func (n *inspection) widen(columns int) {
	for len(n.surveys) < columns {
		n.surveys = append(n.surveys, newSurvey(n.opts.dates, n.native))
	}
}

func (n *inspection) drop(s *surveyed, places []int32) {
	if len(places) == 0 {
		return
	}
	k := &n.kept[s.piece]
	k.Dropped = append(k.Dropped, places...)
	slices.Sort(k.Dropped)
	s.rows = slices.DeleteFunc(slices.Clone(s.rows), func(r row) bool { return !k.has(r.place) })
	s.surveys = n.survey(s.rows)
}

// eachValue reads one column again, for the few questions that a survey cannot answer.
func (n *inspection) eachValue(column int, yield func(row int, text string) error) error {
	for piece := range n.pieces {
		g, err := n.read(piece)
		if err != nil {
			return err
		}
		place := column
		if n.named {
			place = slices.IndexFunc(g.keys, func(k key) bool { return k.name == n.keys[column].name })
		}
		for i := 0; i < len(g.rows) && place >= 0 && err == nil; i++ {
			if text, ok := g.rows[i].at(place); ok && !n.isNull(text) && n.kept[piece].has(g.rows[i].place) {
				err = yield(g.rows[i].number, text)
			}
		}
		if g.memory.release(); err != nil {
			return err
		}
	}
	return nil
}
