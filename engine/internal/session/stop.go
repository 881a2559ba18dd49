package session

import "github.com/binlogsql/binlogsql/internal/fault"

// A statement that is stopped, by KILL, a time limit or its context, fails at once. Its work may need
// longer to notice: a library's parser, or a hash over one long value, cannot be interrupted. So that work
// runs on other goroutines, and the statement's own only waits for it.
//
// Work that is left behind keeps its memory on the budget, and the session's next statement waits for it.

// await runs work, and returns early if the statement is stopped. The work may then still be running, so
// it must change nothing that outlives the statement, and the caller must not touch what it uses.
func await[T any](st *statement, work func() (T, error)) (none T, _ error) {
	var value T
	var err error
	finished := make(chan struct{})
	st.background.Go(func() {
		defer close(finished)
		defer fault.Catch(&err)
		value, err = work()
	})
	select {
	case <-finished:
		return value, err
	case <-st.running.Done():
		st.leftWork.Store(true)
		return none, st.running.Err()
	}
}

// leave frees the session for its next statement, as soon as none of this one's work is running.
func (st *statement) leave() {
	free := func() {
		st.background.Wait()
		st.givePlaceBack()
		st.session.release()
		st.done()
		close(st.ended)
	}
	if st.leftWork.Load() {
		go free()
	} else {
		free()
	}
}
