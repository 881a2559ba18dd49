package exec

import (
	"context"
	"slices"

	"github.com/binlogsql/binlogsql/engine/internal/expr"
	"github.com/binlogsql/binlogsql/engine/internal/plan"
	"github.com/binlogsql/binlogsql/internal/scan"
)

func (r *run) union(n *plan.Union) (*stream, error) {
	streams := make([]*stream, len(n.Inputs))
	for i, input := range n.Inputs {
		var err error
		if streams[i], err = r.open(input); err != nil {
			return nil, err
		}
	}
	return concatenate(n.Output, streams...), nil
}

// concatenate gives the parts of one stream after those of another.
func concatenate(columns []*expr.Column, streams ...*stream) *stream {
	all := &stream{columns: columns}
	ranked := slices.ContainsFunc(streams, func(s *stream) bool { return s.ranks > 0 })
	ends := make([]int, len(streams))
	for i, s := range streams {
		if ranked {
			streams[i] = s.rankedFrom(all.ranks)
			all.ranks = streams[i].ranks
		}
		all.parts += s.parts
		ends[i] = all.parts
	}
	all.newReader = func() scan.Reader { return &concatenated{streams: streams, ends: ends} }
	return all
}

// concatenated reads several streams as one. It keeps a reader open only for the stream that it has reached.
type concatenated struct {
	streams []*stream
	// ends has, for each stream, the number of parts up to its end.
	ends   []int
	at     int
	reader scan.Reader
}

func (c *concatenated) Read(ctx context.Context, part int, yield yield) error {
	for part >= c.ends[c.at] {
		c.Close()
		c.at++
	}
	s := c.streams[c.at]
	if c.reader == nil {
		c.reader = s.newReader()
	}
	return c.reader.Read(ctx, part-(c.ends[c.at]-s.parts), yield)
}

func (c *concatenated) Close() {
	if c.reader != nil {
		c.reader.Close()
		c.reader = nil
	}
}
