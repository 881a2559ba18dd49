package exec

import (
	"context"
	"sync"
)

// turnstile lets a part wait for all those before it. The zero turnstile is ready.
type turnstile struct {
	mu sync.Mutex
	// next is the first part that is not finished, and early has the later ones that are.
	next  int
	early map[int]bool
	moved chan struct{}
}

func (t *turnstile) finish(part int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.early == nil {
		t.early = map[int]bool{}
	}
	for t.early[part] = true; t.early[t.next]; t.next++ {
		delete(t.early, t.next)
	}
	if t.moved != nil {
		close(t.moved)
		t.moved = nil
	}
}

func (t *turnstile) wait(ctx context.Context, part int) error {
	for {
		t.mu.Lock()
		if t.next >= part {
			t.mu.Unlock()
			return nil
		}
		if t.moved == nil {
			t.moved = make(chan struct{})
		}
		moved := t.moved
		t.mu.Unlock()
		select {
		case <-moved:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}
