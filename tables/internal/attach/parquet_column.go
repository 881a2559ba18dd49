package attach

import (
	"bytes"
	"errors"
	"fmt"
	"unicode/utf8"

	"github.com/binlogsql/binlogsql/internal/sqltype"
	"github.com/binlogsql/binlogsql/internal/vector"
)

// columnReader makes the vectors of one column, for row group after row group.
type columnReader struct {
	*column
	shared *pageSource
	columnSource
	// leaves has a reader for each leaf of the field, and may have more from an earlier field.
	leaves []*pages
	// row is the number of rows of the file that have been passed.
	row int64
	// counted is a place in a flat field's page, and present the number of values before it that are not NULL.
	counted, present int

	// documents are the next rows of a nested field, of which so many are used.
	documents vector.Vector
	used      int

	stored, converted vector.Vector
	memory            scratch
}

func (c *columnReader) begin(g *rowGroup) {
	c.columnSource, c.row, c.used = g.file.sources[c.Place], g.first, 0
	if c.documents.Reset(0, true); c.field == nil {
		return
	}
	for i, leaf := range c.field.allLeaves() {
		if i == len(c.leaves) {
			c.leaves = append(c.leaves, newPages(c.shared))
		}
		c.leaves[i].begin(leaf, g.chunks[leaf.firstLeaf])
	}
}

// available tells how many of the rows that are left can be in one vector.
func (c *columnReader) available(left int) (int, error) {
	if c.field == nil {
		return left, nil
	}
	if !c.field.flat() {
		return c.assemble(left)
	}
	p := c.leaves[0]
	if p.at == p.count {
		if err := p.next(); err != nil {
			return 0, err
		}
		c.counted, c.present = 0, 0
	}
	if p.count == 0 || p.count-p.at > left {
		return 0, damaged("Parquet", errRowCount)
	}
	return min(p.count-p.at, max(vector.BatchBytes/p.valueBytes(), 1)), nil
}

func (c *columnReader) advance(count int) {
	if c.row += int64(count); c.field != nil && c.field.flat() {
		c.leaves[0].at += count
	} else {
		c.used += count
	}
}

// load gives a vector of count rows, in which only the given ones need be right.
func (c *columnReader) load(count int, rows []int32) (*vector.Vector, error) {
	switch {
	case c.field == nil:
		c.converted.Reset(count, c.Reading.isTextual())
		c.converted.Fill(rows, c.constant)
		return &c.converted, nil
	case !c.field.flat():
		return new(c.documents.Slice(c.used, c.used+count)), nil
	}
	p := c.leaves[0]
	if err := p.decode(); err != nil {
		return nil, err
	}
	from := c.gather(p, count)
	s := &c.field.scalar
	switch {
	case s.value != nil || !s.suits(c.column):
		return &c.converted, c.convert(count, rows)
	case c.Reading.Form == asText && !from.ascii:
		for _, i := range rows {
			if !c.stored.IsNull(i) && !utf8.Valid(c.stored.Bytes(c.stored.Words[i])) {
				return nil, c.refuse(i, errNotText)
			}
		}
	}
	return &c.stored, nil
}

// gather puts in c.stored the next values of a page, as Parquet stores them, and tells which they are from.
func (c *columnReader) gather(p *pages, count int) *values {
	v, from, first, present := &c.stored, p.source(), p.at, count
	if v.Reset(count, c.field.isBytes()); v.Textual {
		v.Borrow(from.data)
	}
	highest := []byte{byte(c.field.definition)}
	if p.present < p.count {
		c.counted, c.present = p.at, c.present+bytes.Count(p.definitions[c.counted:p.at], highest)
		first, present = c.present, bytes.Count(p.definitions[p.at:p.at+count], highest)
	}
	words := v.Words
	if p.coded {
		for i, index := range p.indexes[first : first+present] {
			words[i] = from.words[index]
		}
	} else {
		copy(words, from.words[first:first+present])
	}
	// The values move up to their rows, the last first.
	for i := count - 1; i >= present; i-- {
		if p.definitions[p.at+i] == highest[0] {
			present--
			words[i] = words[present]
		} else {
			words[i] = 0
			v.SetNull(int32(i))
		}
	}
	return from
}

func (c *columnReader) convert(count int, rows []int32) error {
	from, to, last := &c.stored, &c.converted, int32(-1)
	to.Reset(count, c.Reading.isTextual())
	for _, i := range rows {
		if from.IsNull(i) {
			to.SetNull(i)
			continue
		}
		if last >= 0 && from.Words[i] == from.Words[last] {
			to.Words[i], to.Tags[i] = to.Words[last], to.Tags[last]
			continue
		}
		value, err := c.field.scalar.valueFor(c.column, from.Value(i))
		if err != nil {
			return c.refuse(i, err)
		}
		if value.Text != "" {
			if err := c.memory.resize(2 * (len(to.Data) + len(value.Text))); err != nil {
				return err
			}
		}
		to.Set(i, value)
		last = i
	}
	return nil
}

var (
	errUnfit   = errors.New("does not fit the column's type")
	errNotText = errors.New("is declared as text, but is not UTF-8; write the file again, with the column as binary")
	errEpoch   = errors.New("is the start of 1970")
)

// refuse explains why a row of the batch has no value.
func (c *columnReader) refuse(i int32, cause error) error {
	at := cell{int(c.row) + int(i) + 1, c.field.scalar.text(c.stored.Value(i))}
	if errors.Is(cause, errEpoch) {
		return c.startOf1970(at)
	}
	if errors.Is(cause, errUnfit) {
		cause = fmt.Errorf("%w, %s; add ?text=%s to read the column as text", cause, c.Reading.typ(), c.Name)
	}
	return fmt.Errorf("%w%w", c.problem(at, ""), cause)
}

// assemble puts the next rows of a nested field together, as JSON, unless some are still unused.
func (c *columnReader) assemble(left int) (int, error) {
	if c.used < len(c.documents.Words) {
		return len(c.documents.Words) - c.used, nil
	}
	c.documents.Reset(0, true)
	c.used = 0
	leaves := make([][]leafValue, c.field.leaves)
	var document []byte
	for len(c.documents.Words) < min(left, vector.BatchRows) && len(c.documents.Data) < vector.BatchBytes {
		var err error
		c.memory.reset()
		for i := range leaves {
			if leaves[i], err = c.leaves[i].appendRow(leaves[i][:0], &c.memory); err != nil {
				return 0, err
			}
		}
		value := sqltype.NullValue
		if !c.field.absent(leaves) || c.field.repeated {
			if document, err = c.field.appendJSON(document[:0], leaves); err != nil {
				return 0, err
			}
			value = sqltype.BytesValue(document)
		}
		c.documents.AppendValue(value)
	}
	return len(c.documents.Words), nil
}
