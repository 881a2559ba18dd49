package decoder

import (
	"fmt"
	"slices"

	"github.com/binlogsql/binlogsql/decoder/event"
)

// Checkpoint says how far logs have been read: it has a Mark for each series.
// It names no folder or server, so it holds for any copy of the same logs. The
// empty one lies before all. Export folders store it as JSON.
type Checkpoint []Mark

// Mark lies between two transactions. All that start before it have been read,
// but for those in Prepared.
type Mark struct {
	File     string `json:"file"`
	Number   int    `json:"number"`
	Position int64  `json:"position"`
	// Fingerprint is that of the file's bytes up to Position, in hex.
	Fingerprint string `json:"fingerprint"`
	// Closed: the file can never go on past Position.
	Closed   bool         `json:"closed,omitempty"`
	Prepared []PreparedXA `json:"prepared,omitempty"`
	// Epochs is set only by Epochs.AddTo.
	Epochs []TableEpoch `json:"epochs,omitempty"`
}

// PreparedXA is an XA transaction that had no outcome yet.
type PreparedXA struct {
	ID       string `json:"id"`
	File     string `json:"file"`
	Position int64  `json:"position"`
}

// Place is where the mark lies.
func (m *Mark) Place() Place { return Place{m.File, m.Position} }

// point is a Mark in one snapshot's files. Without a file it is a series' start.
type point struct {
	file     *File
	position int64
	prepared []PreparedXA
	// given is the mark that the point was found by, if it was.
	given *Mark
}

func (f *File) baseName() string { return f.log.baseName() }

func (f *File) fingerprintAt(position int64) (string, error) {
	sum := f.summary.Fingerprint
	if position != f.summary.Whole {
		watched, err := f.open(f.Series.history.logs.account)
		if err != nil {
			return "", err
		}
		defer watched.file.Close()
		if sum, err = fingerprint(watched, position); err != nil {
			return "", f.fault(err)
		}
	}
	return fmt.Sprintf("%016x", sum), nil
}

func (p point) mark() (Mark, error) {
	if p.given != nil {
		return *p.given, nil
	}
	f := p.file
	sum, err := f.fingerprintAt(p.position)
	return Mark{f.baseName(), f.Number, p.position, sum, f.summary.Closed && p.position == f.summary.Size, p.prepared, nil}, err
}

// find returns each series' point. It fails unless the logs are those that were
// read, and hold all that came after.
func (h *history) find(checkpoint Checkpoint) (map[*Series]point, error) {
	points := map[*Series]point{}
	var unmatched []Mark
	for _, m := range checkpoint {
		f, err := h.marked(m, points)
		switch {
		case err != nil:
			return nil, err
		case f == nil:
			unmatched = append(unmatched, m)
		default:
			points[f.Series] = point{f, m.Position, m.Prepared, &m}
		}
	}
	for _, m := range unmatched {
		f, err := h.successor(m, points)
		if err != nil {
			return nil, err
		}
		points[f.Series] = point{f, event.FirstOffset, m.Prepared, &m}
	}
	for _, s := range h.series {
		p, found := points[s]
		if !found && len(checkpoint) > 0 {
			return nil, fmt.Errorf("%s is not of the logs that were read before", s.files[0].Name)
		}
		for f := p.file; found && f.next != nil; f = f.next {
			if !f.next.follows() {
				return nil, fmt.Errorf("the files between %s and %s are missing, and were never read", f.Name, f.next.Name)
			}
		}
	}
	return points, nil
}

// marked returns the file that has the bytes that the mark was made after, or nil.
func (h *history) marked(m Mark, taken map[*Series]point) (*File, error) {
	for _, f := range h.files {
		if taken[f.Series].file != nil || f.baseName() != m.File || m.Position <= event.FirstOffset || m.Position > f.summary.Whole {
			continue
		}
		if sum, err := f.fingerprintAt(m.Position); err != nil || sum == m.Fingerprint {
			return f, err
		}
	}
	return nil, nil
}

// successor returns the file after one that was read to its end and then purged,
// or else says what became of the marked file.
func (h *history) successor(m Mark, taken map[*Series]point) (*File, error) {
	problem := "which is not among these logs: they are older, another server's, or were reset"
	for _, s := range h.series {
		first := s.files[0]
		if taken[s].file != nil || stem(first.baseName()) != stem(m.File) {
			continue
		}
		switch i := slices.IndexFunc(s.files, func(f *File) bool { return f.baseName() == m.File }); {
		case m.Closed && first.Number == m.Number+1:
			return first, nil
		case first.Number > m.Number:
			problem = "but the logs now start at " + first.Name + ": changes in between were purged before they were read"
		case i >= 0 && s.files[i].summary.Whole < m.Position:
			problem = "but that file is now shorter: it is an older copy, or the logs were reset"
		case i >= 0:
			problem = "but that file now holds other events: it is another server's, or the logs were reset"
		}
	}
	return nil, fmt.Errorf("the logs were read up to %s, %s", m.Place(), problem)
}

// named returns the series' file with this base name, or nil.
func (s *Series) named(name string) *File {
	if i := slices.IndexFunc(s.files, func(f *File) bool { return f.baseName() == name }); i >= 0 {
		return s.files[i]
	}
	return nil
}
