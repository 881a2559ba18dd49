package scan

import (
	"context"
	"errors"
	"sync/atomic"
)

// Guessed is a Table whose columns may depend on the rows that a query reaches. Which those are is known
// only once the query is planned, so the query is first lowered with a guess at the columns.
type Guessed interface {
	// Confirm is called for each scan of the planned query, before any row is read. It gives
	// ErrOtherColumns if the guess was wrong. The query is then lowered again, and gets the right columns.
	Confirm(ctx context.Context, request Request) error
}

// ErrOtherColumns is that of Guessed.Confirm.
var ErrOtherColumns = errors.New("the table has other columns in the rows that the query reaches")

// Guesses lets the tables of one statement guess. The zero value does not.
type Guesses struct {
	// Allowed is set by whoever will call Confirm, and Made by a table that has guessed.
	Allowed, Made atomic.Bool
	// ForAdvice is set while tables are listed only to suggest one, so that those nearest to hand will do.
	ForAdvice atomic.Bool
}

type guessesKey struct{}

// WithGuesses returns the context in which a statement looks for its tables.
func WithGuesses(ctx context.Context, g *Guesses) context.Context {
	return context.WithValue(ctx, guessesKey{}, g)
}

// GuessesOf gives what WithGuesses was given, or else one that allows none.
func GuessesOf(ctx context.Context) *Guesses {
	if g, found := ctx.Value(guessesKey{}).(*Guesses); found {
		return g
	}
	return new(Guesses)
}
