package export

import (
	"cmp"
	"context"
	"slices"
	"sort"

	"github.com/binlogsql/binlogsql/decoder"
)

// selection holds, by file, the changes that meet a condition.
type selection map[*decoder.File][]word

// word has a bit for each of wordRows changes at one position.
type word struct {
	position     int64
	number, bits uint32
}

const wordRows = 32

func compareWords(a, b word) int {
	return cmp.Or(cmp.Compare(a.position, b.position), cmp.Compare(a.number, b.number))
}

// choose asks the engine which changes in an increment's chunks meet the condition.
// The query runs over all the logs, so that a subquery sees them all.
func (r *run) choose(ctx context.Context, chunks []*decoder.Chunk) (selection, error) {
	chosen := selection{}
	for len(chunks) > 0 {
		file := chunks[0].File
		n := sort.Search(len(chunks), func(i int) bool { return chunks[i].File != file })
		rows, err := r.Host.Query(ctx, "SELECT position, row_index FROM changes WHERE file = ? AND position >= ? AND position < ? AND "+r.condition,
			file.Name, chunks[0].Start, chunks[n-1].End)
		if err != nil {
			return nil, err
		}
		var words []word
		for rows.Next() {
			position, index := rows.Values()[0].(int64), rows.Values()[1].(int64)
			words = appendWord(words, word{position, uint32(index / wordRows), 1 << (index % wordRows)})
		}
		if err := rows.Close(); err != nil {
			return nil, err
		}
		r.warn(rows.Warnings())
		slices.SortFunc(words, compareWords)
		merged := words[:0]
		for _, w := range words {
			merged = appendWord(merged, w)
		}
		chosen[file], chunks = merged, chunks[n:]
	}
	return chosen, nil
}

func appendWord(words []word, w word) []word {
	if last := len(words) - 1; last >= 0 && compareWords(words[last], w) == 0 {
		words[last].bits |= w.bits
		return words
	}
	return append(words, w)
}

// between returns the words of the positions from start up to end.
func between(words []word, start, end int64) []word {
	first := func(position int64) int {
		return sort.Search(len(words), func(i int) bool { return words[i].position >= position })
	}
	return words[first(start):first(end)]
}

// holds looks among the words of one position.
func holds(words []word, index int64) bool {
	number := uint32(index / wordRows)
	i := sort.Search(len(words), func(i int) bool { return words[i].number >= number })
	return i < len(words) && words[i].number == number && words[i].bits>>(index%wordRows)&1 != 0
}
