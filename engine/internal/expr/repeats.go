package expr

import (
	"slices"

	"github.com/binlogsql/binlogsql/internal/sqltype"
	"github.com/binlogsql/binlogsql/internal/vector"
)

const (
	// recentBits is the logarithm of the size of the hash table of recent rows.
	recentBits = 8
	// batchesSkipped is how many batches are not searched after a batch that had few repeats.
	batchesSkipped = 15
	// minSearched is the fewest rows that are worth searching.
	minSearched = 8
)

// repeatFinder finds the rows of a batch whose arguments are identical to those of an earlier row, so that a function
// is computed once for all of them. It compares only words and tags, and remembers few rows, so it may miss some
// repeats.
type repeatFinder struct {
	// distinct has the rows to compute. The row repeats[i] has the same arguments as the row originals[i], which is in
	// distinct.
	distinct, repeats, originals []int32
	hashes                       []int64
	skipped                      int
}

// split returns the rows that are not repeats.
func (f *repeatFinder) split(args []*vector.Vector, varying []int, rows []int32) []int32 {
	f.repeats = f.repeats[:0]
	if len(rows) < minSearched || len(varying) == 0 {
		return rows
	}
	if f.skipped > 0 {
		f.skipped--
		return rows
	}
	if only := args[varying[0]]; len(varying) == 1 && only.Tagged == sqltype.Plain {
		f.splitByWords(only.Words, rows)
	} else {
		f.splitByWords(f.hash(args, varying, rows), rows)
		f.verify(args, varying)
	}
	if len(f.repeats) < len(rows)/8 {
		f.skipped = batchesSkipped
	}
	return f.distinct
}

// goldenRatio is the multiplier of Fibonacci hashing, which spreads a word's bits over the high bits of the product.
const goldenRatio = 0x9E3779B97F4A7C15

func (f *repeatFinder) splitByWords(words []int64, rows []int32) {
	room := func(s []int32) []int32 { return slices.Grow(s[:0], len(rows))[:len(rows)] }
	distinct, repeats, originals := room(f.distinct), room(f.repeats), room(f.originals)
	var recent [1 << recentBits]int32 // for each hash of a word, the latest distinct row
	for slot := range recent {
		recent[slot] = rows[0]
	}
	distinct[0] = rows[0]
	count := 0
	for i, row := range rows[1:] {
		slot := uint64(words[row]) * goldenRatio >> (64 - recentBits)
		if earlier := recent[slot]; words[earlier] == words[row] {
			repeats[count], originals[count] = row, earlier
			count++
		} else {
			distinct[1+i-count], recent[slot] = row, row
		}
	}
	f.distinct, f.repeats, f.originals = distinct[:len(rows)-count], repeats[:count], originals[:count]
}

func (f *repeatFinder) hash(args []*vector.Vector, varying []int, rows []int32) []int64 {
	hashes := append(f.hashes[:0], make([]int64, slices.Max(rows)+1)...)
	for _, i := range varying {
		words := args[i].Words
		for _, row := range rows {
			hashes[row] = int64(uint64(hashes[row])*goldenRatio) + words[row]
		}
	}
	f.hashes = hashes
	return hashes
}

// verify moves to distinct the supposed repeats whose arguments differ from their original's, although the hashes are
// equal.
func (f *repeatFinder) verify(args []*vector.Vector, varying []int) {
	for _, i := range varying {
		words, tags, count := args[i].Words, args[i].Tags, 0
		for n, row := range f.repeats {
			if original := f.originals[n]; words[row] == words[original] && tags[row] == tags[original] {
				f.repeats[count], f.originals[count] = row, original
				count++
			} else {
				f.distinct = append(f.distinct, row)
			}
		}
		f.repeats = f.repeats[:count]
	}
}

// fill gives each repeat the result of its original.
func (f *repeatFinder) fill(result *vector.Vector) {
	words, originals := result.Words, f.originals[:len(f.repeats)]
	for n, row := range f.repeats {
		words[row] = words[originals[n]]
	}
	if result.Tagged != sqltype.Plain {
		for n, row := range f.repeats {
			result.Tags[row] = result.Tags[originals[n]]
		}
	}
}
