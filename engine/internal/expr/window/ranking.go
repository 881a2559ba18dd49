package window

import (
	"github.com/binlogsql/binlogsql/engine/internal/expr"
	"github.com/binlogsql/binlogsql/internal/sqltype"
	"github.com/binlogsql/binlogsql/internal/vector"
)

func bindRanking(_ *expr.Env, name string, a Arguments) (*Call, error) {
	if name != "ntile" {
		return ranking(name, 0), nil
	}
	tiles, err := rowCount(a.Values[0], 1, "NTILE")
	return ranking(name, tiles), err
}

// ranking returns a call of one of the functions that depend only on the positions of rows, such as RANK. tiles is the
// argument of NTILE.
func ranking(name string, tiles int64) *Call {
	call := &Call{Name: name, Type: sqltype.Uint64, looksAhead: name == "percent_rank" || name == "cume_dist" || name == "ntile"}
	if name == "percent_rank" || name == "cume_dist" {
		call.Type = sqltype.Float64
	}
	call.start = func(c *Computer, _ []int) function {
		r := &ranker{Computer: c, tiles: tiles}
		c.partitions.wantsEnds = c.partitions.wantsEnds || call.looksAhead
		switch name {
		case "row_number":
			r.fill = r.rowNumbers
		case "rank":
			r.fill, c.peers.wantsStarts = r.ranks, true
		case "dense_rank":
			r.fill, c.peers.wantsStarts = r.denseRanks, true
		case "percent_rank":
			r.fill, c.peers.wantsStarts = r.percentRanks, true
		case "cume_dist":
			r.fill, c.peers.wantsEnds = r.distribution, true
		default:
			r.fill = r.tileNumbers
		}
		return r
	}
	return call
}

type ranker struct {
	*Computer
	fill   func(words []int64)
	tiles  int64
	dense  int64 // the DENSE_RANK of the previous row
	result vector.Vector
}

func (r *ranker) reset()      {}
func (r *ranker) size() int64 { return 0 }

func (r *ranker) compute() (*vector.Vector, error) {
	r.result.Reset(r.count(), false)
	r.fill(r.result.Words)
	return &r.result, nil
}

func (r *ranker) rowNumbers(words []int64) {
	for i, start := range r.partitions.starts {
		words[i] = r.first + int64(i) - start + 1
	}
}

func (r *ranker) ranks(words []int64) {
	for i, start := range r.partitions.starts {
		words[i] = r.peers.starts[i] - start + 1
	}
}

func (r *ranker) denseRanks(words []int64) {
	rank := r.dense
	for i, start := range r.partitions.starts {
		row := r.first + int64(i)
		if row == start {
			rank = 0
		}
		if row == r.peers.starts[i] {
			rank++
		}
		words[i] = rank
	}
	r.dense = rank
}

func (r *ranker) percentRanks(words []int64) {
	for i, start := range r.partitions.starts {
		words[i] = sqltype.DoubleValue(float64(r.peers.starts[i]-start) / float64(max(r.partitions.ends[i]-start-1, 1))).Word
	}
}

func (r *ranker) distribution(words []int64) {
	for i, start := range r.partitions.starts {
		words[i] = sqltype.DoubleValue(float64(r.peers.ends[i]-start) / float64(r.partitions.ends[i]-start)).Word
	}
}

func (r *ranker) tileNumbers(words []int64) {
	for i, start := range r.partitions.starts {
		words[i] = tile(r.first+int64(i)-start, r.partitions.ends[i]-start, r.tiles) + 1
	}
}

// tile returns the tile of a row, counting both from 0. If the rows do not divide evenly, each of the first tiles has
// one row more.
func tile(row, rows, tiles int64) int64 {
	size, larger := rows/tiles, rows%tiles
	if inLarger := larger * (size + 1); row >= inLarger {
		return larger + (row-inLarger)/size
	}
	return row / (size + 1)
}
