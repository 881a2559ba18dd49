package decoder

import (
	"fmt"
	"runtime/debug"
	"sync"
	"sync/atomic"
)

// each calls do for 0 to n-1, in rising order, on up to threads goroutines. A panic
// on any of them is raised again on the caller's, where it ends one query and not the server.
func each(n, threads int, do func(i int)) {
	var next atomic.Int64
	var panicked atomic.Pointer[string]
	work := func() {
		defer func() {
			if cause := recover(); cause != nil {
				report := fmt.Sprintf("%v\n%s", cause, debug.Stack())
				panicked.Store(&report)
			}
		}()
		for i := int(next.Add(1)) - 1; i < n; i = int(next.Add(1)) - 1 {
			do(i)
		}
	}
	var others sync.WaitGroup
	for range min(n, threads) - 1 {
		others.Go(work)
	}
	work()
	others.Wait()
	if report := panicked.Load(); report != nil {
		panic(*report)
	}
}

// meter reports the bytes done by several goroutines, one report at a time.
type meter struct {
	mu          sync.Mutex
	done, total int64
	report      func(done, total int64)
}

func (m *meter) add(bytes int64) {
	if m.report == nil {
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.done = min(m.done+bytes, m.total)
	m.report(m.done, m.total)
}
