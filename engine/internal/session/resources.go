package session

import (
	"context"

	"github.com/binlogsql/binlogsql/engine/internal/exec"
	"github.com/binlogsql/binlogsql/engine/internal/expr"
)

// Resources are what a writer of the result shares with its query: the threads, the memory budget and the warnings.
func (r *Rows) Resources() exec.Options {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.st == nil {
		return exec.Options{Env: expr.NewEnv(context.Background()), Threads: 1}
	}
	return r.st.execOptions()
}
