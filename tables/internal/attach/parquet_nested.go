package attach

import (
	"slices"
	"strings"

	"github.com/parquet-go/parquet-go/format"

	"github.com/binlogsql/binlogsql/internal/jsontext"
	"github.com/binlogsql/binlogsql/internal/sqltype"
)

// Lists, maps and structs become JSON.

// leafValue is a value as Parquet stores it, and the levels that place it in its row.
type leafValue struct {
	stored sqltype.Value
	levels
}

// appendRow takes a leaf's values up to the start of the next row, which may be pages further on.
func (p *pages) appendRow(dst []leafValue, memory *scratch) ([]leafValue, error) {
	for {
		if p.at == p.count {
			if err := p.next(); err != nil || p.count == 0 && len(dst) > 0 {
				return dst, err
			} else if p.count == 0 {
				return nil, damaged("Parquet", errRowCount)
			}
		}
		if err := p.decode(); err != nil {
			return nil, err
		}
		var v leafValue
		if p.leaf.repetition > 0 {
			v.repetition = int(p.repetitions[p.at])
		}
		if v.repetition == 0 && len(dst) > 0 {
			return dst, nil
		}
		if p.leaf.definition > 0 {
			v.definition = int(p.definitions[p.at])
		}
		if v.definition == p.leaf.definition {
			v.stored = p.take()
		}
		// JSON may write a byte as six, and then there are its copies.
		const valueCost, byteCost = 256, 16
		if err := memory.grow(valueCost + byteCost*(len(v.stored.Text)+len(p.leaf.name))); err != nil {
			return nil, err
		}
		v.stored.Text = strings.Clone(v.stored.Text)
		dst, p.at = append(dst, v), p.at+1
	}
}

func (f *field) reading() reading {
	if f.flat() {
		return f.scalar.reading
	}
	return reading{Form: asJSON}
}

// absent tells a NULL or, in a repeated field, an empty list.
func (f *field) absent(leaves [][]leafValue) bool {
	return leaves[0][0].definition < f.definition
}

// appendJSON puts a nested value back together from its leaves' values.
func (f *field) appendJSON(dst []byte, leaves [][]leafValue) ([]byte, error) {
	switch {
	case f.repeated:
		return f.appendEach(dst, "[]", leaves, f.appendOne)
	case f.absent(leaves):
		return append(dst, "null"...), nil
	}
	return f.appendOne(dst, leaves)
}

type appender func(dst []byte, leaves [][]leafValue) ([]byte, error)

// appendEach writes a repeated field's elements. In each leaf, an element runs
// up to the next value that repeats at this field's level.
func (f *field) appendEach(dst []byte, brackets string, leaves [][]leafValue, one appender) (_ []byte, err error) {
	if f.absent(leaves) {
		return append(dst, brackets...), nil
	}
	dst = append(dst, brackets[0])
	rest, element := slices.Clone(leaves), make([][]leafValue, len(leaves))
	for {
		for i, values := range rest {
			end := 1
			for end < len(values) && values[end].repetition > f.repetition {
				end++
			}
			element[i], rest[i] = values[:end], values[end:]
		}
		if dst, err = one(dst, element); err != nil {
			return nil, err
		}
		if len(rest[0]) == 0 {
			return append(dst, brackets[1]), nil
		}
		dst = append(dst, ", "...)
	}
}

func (f *field) appendOne(dst []byte, leaves [][]leafValue) (_ []byte, err error) {
	if f.children == nil {
		return f.scalar.appendJSON(dst, leaves[0][0].stored), nil
	}
	if entries := f.children[0]; len(f.children) == 1 && entries.repeated {
		switch f.logical.(type) {
		case *format.ListType:
			if len(entries.children) == 1 {
				return entries.appendEach(dst, "[]", leaves, entries.children[0].appendJSON)
			}
			return entries.appendJSON(dst, leaves)
		case *format.MapType:
			if len(entries.children) == 2 && entries.children[0].flat() {
				return entries.appendEach(dst, "{}", leaves, entries.appendMapEntry)
			}
		}
	}
	dst = append(dst, '{')
	for i, child := range f.children {
		if i > 0 {
			dst = append(dst, ", "...)
		}
		if dst, err = child.appendMember(dst, child.name, leaves[:child.leaves]); err != nil {
			return nil, err
		}
		leaves = leaves[child.leaves:]
	}
	return append(dst, '}'), nil
}

func (f *field) appendMapEntry(dst []byte, leaves [][]leafValue) ([]byte, error) {
	return f.children[1].appendMember(dst, f.children[0].scalar.text(leaves[0][0].stored), leaves[1:])
}

func (f *field) appendMember(dst []byte, key string, leaves [][]leafValue) ([]byte, error) {
	return f.appendJSON(append(jsontext.AppendQuoted(dst, key), ": "...), leaves)
}
