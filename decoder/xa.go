package decoder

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
