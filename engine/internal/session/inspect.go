package session

import (
	"context"
	"math"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/binlogsql/binlogsql/engine/internal/resolve"
)

// Inspect shows look a query's plan, with its names resolved, and does not run it.
// The plan is nil for a statement that is not a query.
func (h *Host) Inspect(ctx context.Context, text string, look func(*sql.Context, sql.Node) error) error {
	s := h.Session(Client{})
	defer s.Close()
	_, err := s.run(ctx, text, func(st *statement) (result, error) {
		p, err := st.parse(text, false)
		var bound sql.Node
		if query, ok := p.query(); ok {
			bound, err = resolve.Query(st.ctx, st.names(p), query, math.MaxInt64)
		}
		if err != nil {
			return result{}, err
		}
		return result{}, look(st.ctx, bound)
	})
	return err
}
