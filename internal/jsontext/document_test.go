package jsontext

import (
	"encoding/json"
	"errors"
	"reflect"
	"testing"
)

func TestExtractionKeepsDigitsAndKeyOrder(t *testing.T) {
	const inner = `{"zz": 1.10, "a": [18446744073709551615, "]\",}"]}`
	path, err := ParsePath(`$."k\"ey"`)
	if err != nil {
		t.Fatal(err)
	}
	if found := path.One(`{"k": "\\", "k\"ey": ` + inner + `, "last": null}`); found != inner {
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
		var before, after any
		again, err := Parse(string(a))
		if err = errors.Join(err, json.Unmarshal([]byte(first), &before), json.Unmarshal([]byte(a), &after)); err != nil || again != a || !reflect.DeepEqual(before, after) {
			t.Errorf("%s became %s, then %s: %v", first, a, again, err)
		}
		checkKeys(t, a, b)
		if path, err := ParsePath(pathText); err == nil {
			all, _ := path.Find(t.Context(), nil, a)
			for _, found := range all {
				if !json.Valid([]byte(found)) {
					t.Errorf("%s in %s gave %s", pathText, a, found)
				}
			}
		}
	})
}
