package jsontext

import (
	"bytes"
	"encoding/json"
	"testing"
)

func TestExtractionKeepsDigitsAndKeyOrder(t *testing.T) {
	const inner = `{"zz": 1.10, "a": [18446744073709551615, "]\",}"]}`
	path, err := ParsePath(`$."k\"ey"`)
	if err != nil {
		t.Fatal(err)
	}
	if found := path.Find(nil, `{"k": "\\", "k\"ey": `+inner+`, "last": null}`); len(found) != 1 || found[0] != inner {
		t.Errorf("got %v", found)
	}
}

// Whatever parses is valid JSON that equals what it came from, and keys agree with Compare.
func FuzzDocuments(f *testing.F) {
	f.Add(`{"b": [1, 1.0, 1e0], "a": "\u00e9"}`, `{"a": "é", "b": [1.00, 1, 1]}`, `$**[0 to last]`)
	f.Add(`9007199254740993`, `9007199254740992`, `$[0]`)
	f.Add(`[-0.0, 100]`, `[0, 1e2]`, `$.*`)
	f.Fuzz(func(t *testing.T, first, second, pathText string) {
		a, errA := Parse(first)
		b, errB := Parse(second)
		if errA != nil || errB != nil {
			return
		}
		tree, _ := a.ToInterface(t.Context())
		if again, err := Of([]any{tree}); !json.Valid([]byte(a)) || err == nil && Compare(again, ArrayOf([]Document{a})) != 0 {
			t.Errorf("%s became %s, then %s", first, a, again)
		}
		order := Compare(a, b)
		if order != -Compare(b, a) || (order == 0) != bytes.Equal(a.AppendKey(nil), b.AppendKey(nil)) {
			t.Errorf("%s and %s compare as %d, which their keys or the reverse deny", a, b, order)
		}
		if path, err := ParsePath(pathText); err == nil {
			for _, found := range path.Find(nil, a) {
				if !json.Valid([]byte(found)) {
					t.Errorf("%s in %s gave %s", pathText, a, found)
				}
			}
		}
	})
}
