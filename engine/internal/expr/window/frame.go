package window

import (
	"errors"
	"fmt"

	"github.com/binlogsql/binlogsql/engine/internal/expr"
)

// Frame is a ROWS or RANGE clause, as it is written.
type Frame struct {
	Range      bool
	Start, End Bound
}

// Bound is one end of a Frame.
type Bound struct {
	Kind BoundKind
	// Distance is set for Preceding and Following. Unit is also set if the distance is an INTERVAL.
	Distance *expr.Expr
	Unit     string
}

// BoundKind is the form of a Bound.
type BoundKind uint8

// The kinds of Bound, from the earliest row to the latest.
const (
	UnboundedPreceding BoundKind = iota
	Preceding
	CurrentRow
	Following
	UnboundedFollowing
)

const errorIllegalFrame = 3586

// CheckFrame refuses a frame, which may be nil, that starts after it ends.
func CheckFrame(f *Frame) error {
	if f != nil && (f.Start.Kind == UnboundedFollowing || f.End.Kind == UnboundedPreceding || f.Start.Kind > f.End.Kind) {
		return expr.Errorf(errorIllegalFrame, "the window's frame starts after it ends")
	}
	return nil
}

// frame is a Frame that has been checked.
type frame struct{ start, end edge }

// edge says which row a frame starts or ends with.
type edge struct {
	kind    edgeKind
	offset  int64    // of a rowEdge
	measure *measure // of a valueEdge
}

type edgeKind uint8

const (
	// partitionEdge is the first or the last row of the partition.
	partitionEdge edgeKind = iota
	// peerEdge is the first or the last of the current row's peers.
	peerEdge
	// rowEdge is a fixed number of rows before or after the current row.
	rowEdge
	// valueEdge is the first or the last row whose key is within a distance of the current row's.
	valueEdge
)

// bindFrame sets the call's frame. A RANGE frame with a distance needs the values of ORDER BY, so that expression
// becomes the call's last input.
func (c *Call) bindFrame(env *expr.Env, a Arguments) (err error) {
	c.frame = &frame{end: edge{kind: peerEdge}}
	if a.Frame == nil {
		return nil
	}
	if c.frame.start, err = bindEdge(env, a, a.Frame.Start); err != nil {
		return err
	}
	if c.frame.end, err = bindEdge(env, a, a.Frame.End); err != nil {
		return err
	}
	if c.frame.start.kind == valueEdge || c.frame.end.kind == valueEdge {
		c.Inputs = append(c.Inputs, expr.Rounded(a.Order[0].Expr))
	}
	return nil
}

func bindEdge(env *expr.Env, a Arguments, b Bound) (edge, error) {
	switch {
	case b.Kind == UnboundedPreceding || b.Kind == UnboundedFollowing:
		return edge{kind: partitionEdge}, nil
	case b.Kind == CurrentRow && a.Frame.Range:
		return edge{kind: peerEdge}, nil
	case b.Kind == CurrentRow:
		return edge{kind: rowEdge}, nil
	case a.Frame.Range && len(a.Order) != 1:
		return edge{}, errors.New("a RANGE frame with a distance needs exactly one ORDER BY expression")
	case a.Frame.Range:
		m, err := newMeasure(env, a.Order[0], b)
		return edge{kind: valueEdge, measure: m}, err
	case b.Unit != "":
		return edge{}, errors.New("a ROWS frame counts rows: write RANGE for an INTERVAL")
	}
	offset, err := rowCount(b.Distance, 0, "a ROWS frame")
	if b.Kind == Preceding {
		offset = -offset
	}
	return edge{kind: rowEdge, offset: offset}, err
}

// mostRows is more rows than any partition has, yet small enough to add to a row's number without overflow.
const mostRows = 1 << 60

func isConstant(e *expr.Expr) bool {
	return len(expr.Reads(e)) == 0 && !e.HasSubquery() && !e.IsVolatile()
}

// rowCount evaluates an argument that must be a constant number of rows. of names the argument's owner for the error.
func rowCount(e *expr.Expr, least uint64, of string) (int64, error) {
	if isConstant(e) && e.Type.Class().Integral() {
		v, err := e.Evaluate()
		if n := e.Type.Integer(v); err == nil && !v.IsNull() && !n.Negative && n.Magnitude >= least {
			return int64(min(n.Magnitude, mostRows)), nil
		}
	}
	return 0, fmt.Errorf("%s needs a constant integer of at least %d, not %s", of, least, e)
}

// frames finds the frames of a Computer's current rows.
type frames struct {
	*Computer
	*frame
	// starts and ends have, for each current row, the first row of its frame and the row after the last. The two are
	// equal if the frame is empty.
	starts, ends []int64
	// walkers follow the frame's start and its end. Each is used only if that edge is a valueEdge.
	walkers [2]walker
}

// newFrames returns the finder of a call's frames. key has the column of the ORDER BY values if the frame has a
// valueEdge, and is empty otherwise.
func newFrames(c *Computer, f *frame, key []int) *frames {
	if f.end.kind != rowEdge || f.end.offset > 0 || f.start.offset > 0 {
		c.partitions.wantsEnds = true
	}
	c.peers.wantsStarts = c.peers.wantsStarts || f.start.kind == peerEdge || f.start.kind == valueEdge
	c.peers.wantsEnds = c.peers.wantsEnds || f.end.kind == peerEdge || f.end.kind == valueEdge
	fs := &frames{Computer: c, frame: f}
	for i, e := range []edge{f.start, f.end} {
		fs.walkers[i] = walker{measure: e.measure, isEnd: i == 1, current: blockReader{columnIndexes: key}, other: blockReader{columnIndexes: key}}
	}
	return fs
}

func (f *frames) reset() {
	for i := range f.walkers {
		f.walkers[i].reset(f.table)
	}
}

func (f *frames) advance() error {
	f.starts, f.ends = sized(f.starts, f.count()), sized(f.ends, f.count())
	if err := f.setEdge(f.starts, f.start, 0, f.partitions.starts, f.peers.starts); err != nil {
		return err
	}
	if err := f.setEdge(f.ends, f.frame.end, 1, f.partitions.ends, f.peers.ends); err != nil {
		return err
	}
	for i := 0; i < len(f.ends) && f.start.kind != partitionEdge; i++ {
		f.ends[i] = max(f.ends[i], f.starts[i])
	}
	return nil
}

// setEdge computes one edge of each current row's frame into rows. side is 0 for the start, and 1 for the end.
// partitions and peers have the same edge of each row's partition and of its peers.
func (f *frames) setEdge(rows []int64, e edge, side int64, partitions, peers []int64) error {
	switch e.kind {
	case partitionEdge:
		copy(rows, partitions)
	case peerEdge:
		copy(rows, peers)
	case valueEdge:
		copy(rows, peers)
		return f.walkers[side].find(f.Computer, rows)
	case rowEdge:
		first := f.first + e.offset + side
		for i, start := range f.partitions.starts {
			rows[i] = max(first+int64(i), start)
		}
		for i := 0; i < len(rows) && e.offset > 0; i++ {
			rows[i] = min(rows[i], f.partitions.ends[i])
		}
	}
	return nil
}
