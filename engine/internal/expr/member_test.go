package expr

import (
	"slices"
	"testing"

	"github.com/binlogsql/binlogsql/internal/jsontext"
	"github.com/binlogsql/binlogsql/internal/sqltype"
)

func TestPlainPathsAreRecognised(t *testing.T) {
	s := newSample(t, 1, "UTC", 0)
	s.columns = append(s.columns, &Column{Name: "j", Type: sqltype.JSON})
	e := s.parse(t, `(json_unquote (json_extract j '$.a."b_c"[2]'))`)
	want := []jsontext.Step{{Member: "a", Index: -1}, {Member: "b c", Index: -1}, {Index: 2}}
	if column, path, unquoted, ok := e.Member(); !ok || column.Name != "j" || !unquoted || !slices.Equal(path, want) {
		t.Errorf("got %v, %v, %v", path, unquoted, ok)
	}
	for _, paths := range []string{`'$.*'`, `'$[last]'`, `'$**.a'`, `'$.a' '$.b'`, `(concat '$.a' i)`} {
		if _, _, _, ok := s.parse(t, "(json_extract j "+paths+")").Member(); ok {
			t.Errorf("%s was taken for a plain path", paths)
		}
	}
}
