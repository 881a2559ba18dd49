package decoder

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/binlogsql/binlogsql/decoder/event"
)

// Checkpoint says how far logs have been read: it has a Mark for each series.
// It names no folder or server, so it holds for any copy of the same logs. The
// empty one lies before all. Export folders and followers store it as JSON.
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
	// Since is the commit time, in Unix microseconds, at which the window of the first run began, or 0.
	Since int64 `json:"since,omitempty"`

	// ServerID is that of the server that wrote the file.
	ServerID uint32 `json:"server_id,omitempty"`
	// GTIDs are those of all that have been read, or that came before the logs. It is empty where GTIDs are off.
	GTIDs StoredGTIDs `json:"gtids,omitempty"`
	// Elsewhere are those that were read from another server's logs, for as long as these logs may yet repeat some.
	Elsewhere StoredGTIDs `json:"read_elsewhere,omitempty"`
	// Learned is what the logs up to here have told of the tables.
	Learned *Learned `json:"learned,omitempty"`

	// atStart: the mark was found by GTID. It lies at the start of its file, and has no fingerprint.
	atStart bool
}

// PreparedXA is an XA transaction that had no outcome yet.
type PreparedXA struct {
	ID       string `json:"id"`
	File     string `json:"file"`
	Position int64  `json:"position"`
	GTID     string `json:"gtid,omitempty"`
}

// IsSound tells whether a checkpoint that was read from a file can be one that was made here, after some logs.
func (c Checkpoint) IsSound() bool {
	const mostLogs = 1 << 24
	return len(c) > 0 && !slices.ContainsFunc(c, func(m Mark) bool {
		return m.File == "" || m.Position <= event.FirstOffset || m.Learned != nil && (m.Learned.FirstLog < 0 || m.Number-m.Learned.FirstLog > mostLogs)
	})
}

// Place is where the mark lies.
func (m *Mark) Place() Place { return Place{m.File, m.Position} }

// point is a Mark in one snapshot's files. Without a file it is a series' start.
type point struct {
	file     *File
	position int64
	prepared []PreparedXA
	// origin is the mark from which the point was reached, or nil.
	origin *Mark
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
	m := Mark{
		File: f.baseName(), Number: f.Number, Position: p.position, Fingerprint: sum, Closed: f.summary.Closed && p.position == f.summary.Size,
		Prepared: p.prepared, ServerID: f.summary.Head.ServerID, Learned: f.Series.listed.remembered.upTo(f, p.position),
	}
	m.GTIDs, m.Elsewhere = p.gtids()
	return m, err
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
			points[f.Series] = point{f, m.Position, m.Prepared, &m, &m}
		}
	}
	for _, m := range unmatched {
		// Two series that have since come to overlap are now one, which goes on from the later of their marks.
		if f, err := h.marked(m, nil); err == nil && f != nil && !m.atStart {
			if p := points[f.Series]; cmp.Or(f.index-p.file.index, cmp.Compare(m.Position, p.position)) > 0 {
				points[f.Series] = point{f, m.Position, m.Prepared, &m, &m}
			}
			continue
		}
		f, err := h.successor(m, points)
		if err != nil {
			return nil, err
		}
		points[f.Series] = point{f, event.FirstOffset, m.Prepared, &m, &m}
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
		if m.atStart && f.baseName() == m.File {
			return f, nil
		}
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
		isOldest := first.log.previous == nil
		if taken[s].file != nil || stem(first.baseName()) != stem(m.File) {
			continue
		}
		switch i := slices.IndexFunc(s.files, func(f *File) bool { return f.baseName() == m.File }); {
		case m.Closed && first.Number == m.Number+1:
			return first, nil
		case first.Number > m.Number && isOldest:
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
