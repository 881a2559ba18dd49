package decoder

import (
	"cmp"
	"sync"
	"sync/atomic"

	"github.com/binlogsql/binlogsql/internal/fault"
)

// each calls do for 0 to n-1, in rising order, on up to threads goroutines. A panic
// on any of them is raised again on the caller's, where it ends one query and not the server.
func each(n, threads int, do func(i int)) {
	var next atomic.Int64
	panics := make([]error, max(min(n, threads), 1))
	work := func(worker int) {
		defer fault.Catch(&panics[worker])
		for i := int(next.Add(1)) - 1; i < n; i = int(next.Add(1)) - 1 {
			do(i)
		}
	}
	var others sync.WaitGroup
	for worker := 1; worker < len(panics); worker++ {
		others.Go(func() { work(worker) })
	}
	work(0)
	others.Wait()
	if err := cmp.Or(panics...); err != nil {
		panic(err)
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
