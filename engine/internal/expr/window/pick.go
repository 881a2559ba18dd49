package window

import (
	"strings"

	"github.com/binlogsql/binlogsql/engine/internal/expr"
	"github.com/binlogsql/binlogsql/internal/sqltype"
	"github.com/binlogsql/binlogsql/internal/vector"
)

// bindShift binds LAG or LEAD. Its inputs are the value and any default.
func bindShift(env *expr.Env, name string, a Arguments) (_ *Call, err error) {
	offset, inputs := int64(1), []*expr.Expr{expr.Rounded(a.Values[0])}
	if len(a.Values) > 1 {
		offset, err = rowCount(a.Values[1], 0, strings.ToUpper(name))
	}
	if len(a.Values) > 2 && err == nil {
		inputs, err = env.Unify(a.Values[0], a.Values[2])
	}
	if err != nil {
		return nil, err
	}
	if name == "lag" {
		offset = -offset
	}
	call := &Call{Name: name, Type: inputs[0].Type, Nullable: true, Inputs: inputs, arguments: len(inputs), looksAhead: offset > 0}
	call.start = func(c *Computer, inputs []int) function {
		c.partitions.wantsEnds = c.partitions.wantsEnds || offset > 0
		p := &picker{Computer: c, textual: call.Type.Textual(), values: blockReader{columnIndexes: inputs[:1]}, defaults: blockReader{columnIndexes: inputs[1:]}}
		p.choose = func() error { p.shift(offset); return nil }
		return p
	}
	return call, nil
}

// bindFrameValue binds FIRST_VALUE, LAST_VALUE or NTH_VALUE.
func bindFrameValue(env *expr.Env, name string, a Arguments) (_ *Call, err error) {
	nth, value := int64(1), expr.Rounded(a.Values[0])
	if len(a.Values) > 1 {
		if nth, err = rowCount(a.Values[1], 1, "NTH_VALUE"); err != nil {
			return nil, err
		}
	}
	call := &Call{Name: name, Type: value.Type, Nullable: true, Inputs: []*expr.Expr{value}, arguments: 1}
	call.start = func(c *Computer, inputs []int) function {
		p := &picker{Computer: c, textual: call.Type.Textual(), values: blockReader{columnIndexes: inputs[:1]}, frames: newFrames(c, call.frame, inputs[1:])}
		p.choose = func() error { return p.inFrames(nth, name == "last_value") }
		return p
	}
	return call, call.bindFrame(env, a)
}

// picker computes the functions that give each row a value from another row: LAG, LEAD, FIRST_VALUE, LAST_VALUE and
// NTH_VALUE.
type picker struct {
	*Computer
	textual bool
	// choose fills in sources for the current rows.
	choose func() error
	// frames is nil for LAG and LEAD.
	frames *frames
	// sources has the row from which each current row takes its value, or noRow.
	sources          []int64
	values, defaults blockReader
	result           vector.Vector
}

const noRow = -1

func (p *picker) reset() {
	p.values.reset(p.table)
	if p.defaults.reset(p.table); p.frames != nil {
		p.frames.reset()
	}
}

func (p *picker) size() int64 { return int64(cap(p.result.Data)) }

func (p *picker) shift(offset int64) {
	// A source outside the partition makes the difference negative. Shifted, that is -1, which is noRow. A branch here
	// would often be mispredicted.
	first := p.first + offset
	if offset > 0 {
		for i, end := range p.partitions.ends {
			p.sources[i] = (first + int64(i)) | (end-1-first-int64(i))>>63
		}
		return
	}
	for i, start := range p.partitions.starts {
		p.sources[i] = (first + int64(i)) | (first+int64(i)-start)>>63
	}
}

func (p *picker) inFrames(nth int64, last bool) error {
	if err := p.frames.advance(); err != nil {
		return err
	}
	for i, start := range p.frames.starts {
		switch end := p.frames.ends[i]; {
		case end-start < nth:
			p.sources[i] = noRow
		case last:
			p.sources[i] = end - 1
		default:
			p.sources[i] = start + nth - 1
		}
	}
	return nil
}

func (p *picker) compute() (*vector.Vector, error) {
	p.sources = sized(p.sources, p.count())
	if err := p.choose(); err != nil {
		return nil, err
	}
	p.result.Reset(p.count(), p.textual)
	for i := p.copyFromBlock(0); i < len(p.sources); i = p.copyFromBlock(i) {
		if _, err := p.values.load(p.sources[i]); err != nil {
			return nil, err
		}
		if err := p.check(); err != nil {
			return nil, err
		}
	}
	if len(p.defaults.columnIndexes) == 0 {
		return &p.result, nil
	}
	at, err := p.defaults.seek(p.first)
	for i := 0; i < len(p.sources) && err == nil; i++ {
		if p.sources[i] == noRow {
			p.result.Set(int32(i), p.defaults.columns[0].Value(at+int32(i)))
		}
	}
	return &p.result, err
}

// copyFromBlock sets the results from the index i on, as long as their sources are in the loaded block. It returns the
// index at which it stopped.
func (p *picker) copyFromBlock(i int) int {
	result, sources, start, end := &p.result, p.sources, p.values.start, p.values.end
	result.Tagged |= sqltype.Missing
	var from *vector.Vector
	if start < end {
		if from = p.values.columns[0]; !p.textual && from.Tagged&sqltype.Special == 0 {
			return p.copyWords(from, i)
		}
	}
	for last := -1; i < len(sources); i++ {
		switch source := sources[i]; {
		case source == noRow:
			result.Tags[i] = sqltype.Missing
		case source < start || source >= end:
			return i
		case last >= 0 && from.Words[source-start] == from.Words[sources[last]-start] && from.Tags[source-start] == result.Tags[last]:
			// A value that many rows take is copied once.
			result.Words[i], result.Tags[i] = result.Words[last], result.Tags[last]
		default:
			result.Set(int32(i), from.Value(int32(source-start)))
			last = i
		}
	}
	return i
}

// copyWords is the faster copyFromBlock for values that refer to no bytes. To avoid a branch, for noRow it copies the
// block's first value and tags it NULL.
func (p *picker) copyWords(from *vector.Vector, i int) int {
	sources, start := p.sources, p.values.start
	words, tags, fromWords, fromTags := p.result.Words[:len(sources)], p.result.Tags[:len(sources)], from.Words, from.Tags[:len(from.Words)]
	for ; i < len(sources); i++ {
		none := sources[i] >> 63
		at := uint64((sources[i] - start) &^ none)
		if at >= uint64(len(fromWords)) {
			break
		}
		words[i], tags[i] = fromWords[at], fromTags[at]|sqltype.Tag(none)&sqltype.Missing
	}
	return i
}
