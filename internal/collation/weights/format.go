// Package weights stores tables that give each character a list of 16-bit weights.
//
// A file has many tables, each in two parts, so that Latin text reads only a little:
//
//	file:   offset(4) of each part and of the end, then the parts, each deflated
//	head:   base+1, count, contractions, then the runs below U+0100
//	tail:   the other runs
//	contraction: length, UTF-8 text, count, weights
//	run:    gap since the last run, 2×length + step, count, weights
//
// Numbers in parts are varints. A run's characters have the same weights, except that the
// last weight rises by step. Each weight is stored as its difference from the one in the
// same place in the last run. A table with a base holds only what differs from it.
package weights

import (
	"bytes"
	"compress/flate"
	"encoding/binary"
	"io"
	"slices"
)

// PageSize is how many characters are unpacked at a time. The head has the first page.
const PageSize = 256

// Run is consecutive characters whose last weights are the same or consecutive.
type Run struct {
	First, Length rune
	Step          uint16
	Weights       []uint16
}

// Contraction is several characters that are weighed as one, such as Czech ch.
type Contraction struct {
	Text    string
	Weights []uint16
}

// Source is a table to be written.
type Source struct {
	// Base is the number of an earlier table, or -1.
	Base         int
	Contractions []Contraction
	Runs         []Run
}

// Add gives weights to a character that comes after all those so far.
func (s *Source) Add(r rune, weights []uint16) {
	if len(s.Runs) == 0 || r == PageSize || !s.Runs[len(s.Runs)-1].extend(r, weights) {
		s.Runs = append(s.Runs, Run{First: r, Length: 1, Weights: weights})
	}
}

func (run *Run) extend(r rune, weights []uint16) bool {
	if r != run.First+run.Length || len(weights) != len(run.Weights) {
		return false
	}
	if last := len(weights) - 1; last >= 0 {
		rise := weights[last] - run.Weights[last]
		if !slices.Equal(weights[:last], run.Weights[:last]) || rise != run.Step*uint16(run.Length) && (run.Length > 1 || rise > 1) {
			return false
		}
		if run.Length == 1 {
			run.Step = rise
		}
	}
	run.Length++
	return true
}

// Write makes a file of tables.
func Write(tables []Source) []byte {
	var offsets []byte
	var parts bytes.Buffer
	mark := func() { offsets = binary.LittleEndian.AppendUint32(offsets, uint32(8*len(tables)+4+parts.Len())) }
	for _, t := range tables {
		head := binary.AppendUvarint(binary.AppendUvarint(nil, uint64(t.Base+1)), uint64(len(t.Contractions)))
		for _, c := range t.Contractions {
			head = append(binary.AppendUvarint(head, uint64(len(c.Text))), c.Text...)
			head = appendWeights(head, c.Weights, nil)
		}
		split, _ := slices.BinarySearchFunc(t.Runs, PageSize, func(run Run, r rune) int { return int(run.First - r) })
		for _, part := range [][]byte{appendRuns(head, t.Runs[:split]), appendRuns(nil, t.Runs[split:])} {
			mark()
			// Neither the level nor a write to memory can fail.
			w, _ := flate.NewWriter(&parts, flate.BestCompression)
			_, _ = w.Write(part)
			_ = w.Close()
		}
	}
	mark()
	return append(offsets, parts.Bytes()...)
}

func appendRuns(dst []byte, runs []Run) []byte {
	var last Run
	for _, run := range runs {
		dst = binary.AppendUvarint(dst, uint64(run.First-last.First-last.Length))
		dst = binary.AppendUvarint(dst, uint64(2*run.Length)+uint64(run.Step))
		dst, last = appendWeights(dst, run.Weights, last.Weights), run
	}
	return dst
}

func appendWeights(dst []byte, weights, previous []uint16) []byte {
	dst = binary.AppendUvarint(dst, uint64(len(weights)))
	for i, w := range weights {
		if i < len(previous) {
			w -= previous[i]
		}
		dst = binary.AppendVarint(dst, int64(int16(w)))
	}
	return dst
}

// reader reads a part. It trusts the file, which is built into the program.
type reader struct {
	rest []byte
	pool []uint16
}

func openPart(file []byte, part int) *reader {
	start, end := binary.LittleEndian.Uint32(file[4*part:]), binary.LittleEndian.Uint32(file[4*part+4:])
	content, err := io.ReadAll(flate.NewReader(bytes.NewReader(file[start:end])))
	if err != nil {
		panic(err)
	}
	return &reader{content, make([]uint16, 0, len(content))}
}

func (r *reader) number() int {
	n, size := binary.Uvarint(r.rest)
	r.rest = r.rest[size:]
	return int(n)
}

func (r *reader) weights(previous []uint16) []uint16 {
	start := len(r.pool)
	for i := range r.number() {
		w, size := binary.Varint(r.rest)
		if r.rest = r.rest[size:]; i < len(previous) {
			w += int64(previous[i])
		}
		r.pool = append(r.pool, uint16(w))
	}
	return r.pool[start:]
}

func (r *reader) contraction() Contraction {
	size := r.number()
	text := string(r.rest[:size])
	r.rest = r.rest[size:]
	return Contraction{text, r.weights(nil)}
}

func (r *reader) runs() (runs []Run) {
	for last := (Run{}); len(r.rest) > 0; runs = append(runs, last) {
		gap, shape := rune(r.number()), r.number()
		last = Run{last.First + last.Length + gap, rune(shape / 2), uint16(shape % 2), r.weights(last.Weights)}
	}
	return runs
}
