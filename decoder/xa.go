package decoder

import "fmt"

// preparedXA has, by their ids, the XA transactions that are waiting for their outcome at some point of a fold.
type preparedXA map[string]waitingXA

type waitingXA struct {
	// file is where the transaction starts.
	file *File
	step *xaStep
}

// follow takes in a step of a file, and tells a transaction that it ends how it ended.
func (p preparedXA) follow(f *File, step *xaStep) {
	ending := step.Outcome
	if ending.Status == Prepared {
		p[step.ID] = waitingXA{f.earlier(step.Earlier), step}
		return
	}
	if w, found := p[step.ID]; found {
		w.file.settle(outcome{w.step.Outcome.Position, ending.Status, ending.CommitTime, w.step.Outcome.Undone})
		delete(p, step.ID)
		return
	}
	f.unmatched = append(f.unmatched, step)
}

// abandon gives up on those that are waiting. atHole tells that their outcomes may be in logs that were not read.
func (p preparedXA) abandon(atHole bool) {
	for _, w := range p {
		if atHole {
			w.file.unmatched = append(w.file.unmatched, w.step)
		}
	}
	clear(p)
}

func (f *File) settle(o outcome) {
	if f.later == nil {
		f.later = map[int64]*outcome{}
	}
	f.later[o.Position] = &o
}

// appendUnprepared adds a notice for each XA COMMIT of a file, in the window, whose rows are in no file.
func (s *Snapshot) appendUnprepared(notices []Notice, f *File) []Notice {
	// Where earlier logs were left unread, no such COMMIT is among what the reader needs.
	if len(f.unmatched) == 0 || len(f.stretch().earlier) > 0 {
		return notices
	}
	for _, step := range f.unmatched {
		if o := step.Outcome; o.Status == Committed && s.holds(f, o.Position, o.CommitTime) && s.gtids.admits(&step.GTID) {
			notices = append(notices, Notice{
				Kind: Unprepared, Place: Place{f.Name, o.Position}, Count: 1, Times: FullSpan, Commits: Span{o.CommitTime, o.CommitTime},
			})
		}
	}
	return notices
}

// lacksXA looks in some logs for half of an XA transaction that the scope may hold, whose other half is not in the history.
func (h *history) lacksXA(logs []*Log, s *scope) *Shortfall {
	const spare = "; a window without that transaction would spare the search"
	for _, log := range logs {
		f := h.fileAt(log.index)
		for _, step := range f.unmatched {
			o, at := step.Outcome, offset{log.index, step.Outcome.Position}
			var short *Shortfall
			switch place := (Place{f.Name, o.Position}); {
			case at.compare(s.from) < 0 || o.CommitTime > s.commits.Max:
			case o.Status == Prepared && at.compare(s.to) < 0:
				short = newShortfall(f.stretch().later, false, fmt.Sprint("no nearer log ends the XA transaction that was prepared at ", place, spare))
			case o.Status != Prepared && o.CommitTime >= s.commits.Min:
				short = newShortfall(f.stretch().earlier, false, fmt.Sprint("no nearer log has the rows of the XA transaction that ends at ", place, spare))
			}
			if short != nil {
				return short
			}
		}
	}
	return nil
}
