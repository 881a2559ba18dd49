package geometry

import (
	"bytes"
	"encoding/json"
	"testing"
)

// MySQL's answers for these formats are among the recorded cases of the SQL functions.
func FuzzShapesSurviveEachFormat(f *testing.F) {
	f.Add("GEOMETRYCOLLECTION(POINT(1 2), MULTIPOINT(1 2, -3e5 .5), GEOMETRYCOLLECTION EMPTY)", 9)
	f.Add("MULTIPOLYGON(((0 0, 1 0, 1 1, 0 0)))", 14)
	f.Fuzz(func(t *testing.T, text string, cut int) {
		s, err := ParseWKT(text)
		if err != nil {
			return
		}
		wkb := s.AppendWKB(nil)
		fromBinary, errBinary := ParseWKB(wkb)
		fromText, errText := ParseWKT(string(fromBinary.AppendWKT(nil)))
		if errBinary != nil || errText != nil || !bytes.Equal(fromText.AppendWKB(nil), wkb) || !json.Valid(s.AppendGeoJSON(nil)) {
			t.Errorf("%s became %s and %s: %v, %v", text, fromText.AppendWKT(nil), s.AppendGeoJSON(nil), errBinary, errText)
		}
		if _, err := ParseWKB(wkb[:uint(cut)%uint(len(wkb))]); err == nil {
			t.Errorf("a part of %s was taken for a shape", text)
		}
	})
}
