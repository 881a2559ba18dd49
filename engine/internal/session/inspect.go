package session

import (
	"context"
	"errors"
	"fmt"

	"github.com/binlogsql/binlogsql/engine/internal/expr"
	"github.com/binlogsql/binlogsql/engine/internal/plan"
)

// Inspect shows look a query as it is lowered, and neither plans nor runs it.
// The node is nil for a statement that is not a query.
func (s *Session) Inspect(ctx context.Context, text string, look func(*expr.Env, plan.Node) error) error {
	_, err := s.run(ctx, text, func(st *statement) (result, error) {
		p, err := st.parse(text, false)
		if err != nil {
			return result{}, err
		}
		query, ok := p.Query()
		if !ok {
			return result{}, look(st.env, nil)
		}
		lowered, err := st.lowerToInspect(p, query)
		if err != nil {
			return result{}, err
		}
		return result{}, look(st.env, lowered.Plan)
	})
	return err
}

// Condition returns a user's condition in parentheses, fit to stand in a query. It
// fails unless the text is one expression, with no ? marks, over the table.
func (h *Host) Condition(ctx context.Context, table, text string) (string, error) {
	s := h.plainSession(Client{})
	defer s.Close()
	// Bare, its parentheses must balance. Enclosed, it cannot go on with a clause
	// or a statement. The line break ends a comment.
	enclosed := "(" + text + "\n)"
	for _, form := range []string{text, enclosed} {
		parameters, _, err := s.Describe(ctx, "SELECT 1 FROM "+table+" WHERE "+form)
		if err == nil && parameters > 0 {
			err = errors.New("it has a ? mark")
		}
		if err != nil {
			return "", fmt.Errorf("the condition must be one SQL expression over the table %s: %w", table, err)
		}
	}
	return enclosed, nil
}
