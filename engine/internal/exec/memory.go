package exec

import (
	"context"

	"github.com/binlogsql/binlogsql/internal/budget"
)

// workerBytes is reserved for each worker. Half of it stands for the worker's vectors, and half is the
// share of its workspace that it may always use.
const workerBytes = 1 << 20

// reserveWorkers reserves memory for as many workers as the budget allows, with extra bytes for each.
// When memory is short it falls back to one worker, without the extra.
func (r *run) reserveWorkers(parts int, extra int64) (threads int, release func(), err error) {
	memory := new(budget.Reservation)
	for threads = min(r.Threads, parts); threads > 1; threads /= 2 {
		// The tables' readers reserve their own buffers, which must have room as well.
		if memory.TryResize(r.ctx, int64(threads)*(4*workerBytes+extra)) {
			return threads, memory.Release, memory.Resize(r.ctx, int64(threads)*(workerBytes+extra))
		}
	}
	return 1, memory.Release, memory.Resize(r.ctx, workerBytes)
}

// workspace accounts for the memory of one worker's hash table or sort buffer. Its reservation only
// grows, until release is called.
type workspace struct {
	ctx      context.Context
	limit    int64
	memory   budget.Reservation
	reserved int64
}

func (r *run) newWorkspace(limit int64) *workspace {
	w := &workspace{ctx: r.ctx, limit: limit}
	r.onClose(w.release)
	return w
}

// fits tells whether the workspace may hold so many bytes. If not, its owner writes its rows to blocks.
func (w *workspace) fits(size int64) bool { return size <= w.limit && w.tryReserve(size) }

// tryReserve tells whether the budget has room for so many bytes, and reserves them if so. It ignores the workspace's own limit.
func (w *workspace) tryReserve(size int64) bool {
	if size <= max(w.reserved, workerBytes/2) {
		return true
	}
	// Slices have room to spare, since they grow by doubling.
	if !w.memory.TryResize(w.ctx, size+size/2) {
		return false
	}
	w.reserved = size
	return true
}

// require reserves memory for rows that cannot be split any further. It may exceed the workspace's
// limit, and fails only if the budget has no room.
func (w *workspace) require(size int64) error {
	if size <= w.reserved {
		return nil
	}
	w.reserved = size
	return w.memory.Resize(w.ctx, size)
}

func (w *workspace) release() {
	w.reserved = 0
	w.memory.Release()
}
