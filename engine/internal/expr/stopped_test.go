package expr

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/binlogsql/binlogsql/internal/sqltype"
	"github.com/binlogsql/binlogsql/internal/vector"
)

// A loop that gives up has not set its results, so they must not be passed on.
func TestAFunctionThatIsStoppedGivesAnErrorAndNoValues(t *testing.T) {
	text := &Column{Name: "text", Type: sqltype.LongText}
	rows := vector.NewBuffer([]sqltype.Type{text.Type})
	rows.AppendRow([]sqltype.Value{sqltype.TextValue(strings.Repeat("é", 100_000))})
	for name, args := range map[string][]*Expr{
		"char_length": {text.Read()},
		"left":        {text.Read(), Integer(5)},
		"<":           {text.Read(), text.Read()},
		"reverse":     {text.Read()},
	} {
		ctx, cancel := context.WithCancel(t.Context())
		e, err := NewEnv(ctx).Call(name, args...)
		if cancel(); err != nil {
			t.Fatal(err)
		}
		batch := rows.Batch()
		if _, err := e.Compile(map[*Column]int{text: 0}).Eval(batch, batch.Rows); !errors.Is(err, context.Canceled) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}
