package decoder

import (
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/binlogsql/binlogsql/internal/schema"
)

// TableEpoch is the partition epoch that a table is in at a Mark.
type TableEpoch struct {
	Schema string `json:"schema"`
	Table  string `json:"table"`
	Epoch  int    `json:"epoch"`
}

// Epochs counts partition epochs on from a checkpoint's. A timeline counts from
// the first log at hand, so after a purge it gives an old number to a new epoch.
// It is safe for concurrent use.
type Epochs struct {
	history *history

	mu sync.Mutex
	// shifts are added to the timelines' epochs. They name the tables that are kept track of.
	shifts map[*Series]map[schema.Name]int
}

// EpochsAfter fails where After does.
func (s *Snapshot) EpochsAfter(checkpoint Checkpoint) (*Epochs, error) {
	points, err := s.find(checkpoint)
	if err != nil {
		return nil, err
	}
	e := &Epochs{history: s.history, shifts: map[*Series]map[schema.Name]int{}}
	for _, series := range s.series {
		e.shifts[series] = map[schema.Name]int{}
	}
	for series, p := range points {
		step := p.step()
		for _, t := range p.given.Epochs {
			name := schema.Name{Schema: t.Schema, Table: t.Table}
			e.shifts[series][name] = t.Epoch - series.Timeline().Epoch(step, name)
		}
	}
	return e, nil
}

func (p point) step() int {
	step, _ := p.file.Series.locate(p.file.baseName(), p.position)
	return step
}

// Of is the epoch of a stream that has a partition id. Its table is kept track of from now on.
func (e *Epochs) Of(stream *Stream) int {
	epoch := stream.Definition().Epoch
	e.mu.Lock()
	defer e.mu.Unlock()
	shifts := e.shifts[stream.File.Series]
	shift := shifts[stream.Name()]
	shifts[stream.Name()] = shift
	return epoch + shift
}

// AddTo returns an increment's checkpoint with the epochs that hold there.
func (e *Epochs) AddTo(checkpoint Checkpoint) (marks Checkpoint, _ error) {
	points, err := e.history.find(checkpoint)
	if err != nil {
		return nil, err
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	for _, series := range e.history.series {
		p, shifts := points[series], e.shifts[series]
		m, step := *p.given, p.step()
		m.Epochs = nil
		for _, name := range slices.SortedFunc(maps.Keys(shifts), func(a, b schema.Name) int { return strings.Compare(a.String(), b.String()) }) {
			m.Epochs = append(m.Epochs, TableEpoch{name.Schema, name.Table, series.Timeline().Epoch(step, name) + shifts[name]})
		}
		marks = append(marks, m)
	}
	return marks, nil
}
