package tuple

import (
	"errors"
	"slices"
	"testing"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"
)

func TestAKeyOfManyCopiesOfALongValueIsRefused(t *testing.T) {
	key := NewKey(slices.Repeat([]sql.Type{types.LongBlob}, 10))
	if _, err := key.Append(nil, slices.Repeat([]any{make([]byte, maxKey)}, 10)); !errors.Is(err, errLongKey) {
		t.Errorf("got %v", err)
	}
}
