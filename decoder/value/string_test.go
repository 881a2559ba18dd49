package value

import (
	"bytes"
	"compress/zlib"
	"encoding/json"
	"runtime"
	"testing"
	"unicode/utf8"

	"github.com/binlogsql/binlogsql/internal/charset"
)

func TestInvalidTextKeepsItsBytes(t *testing.T) {
	for _, test := range []struct{ charset, cell, asCell, asText string }{
		{"utf8mb4", "a\xED\xA0\x80", `"0x61EDA080"`, `a\xED\xA0\x80`},
		{"ascii", "\xE9a", `"0xE961"`, `\xE9a`},
		{"sjis", "\x82\xA0\x82", `"0x82A082"`, `あ\x82`},
		{"ucs2", "\xD8\x3D\x00a", `"0xD83D0061"`, `\xD8\x3Da`},
		{"utf32", "\x00\x00\x00a\x00\x00", `"0x000000610000"`, `a\x00\x00`},
	} {
		column := Column{Type: VarChar, Collation: charset.Named(test.charset).Default}
		if got, err := column.AppendJSON(nil, []byte(test.cell), nil); string(got) != test.asCell || err != nil {
			t.Errorf("%s: got %s, %v; want %s", test.charset, got, err, test.asCell)
		}
		if got := charset.AppendUTF8(nil, column.Collation, []byte(test.cell)); string(got) != test.asText {
			t.Errorf("%s: got %s, want %s", test.charset, got, test.asText)
		}
	}
}

func deflated(header []byte, content string) []byte {
	packed := bytes.NewBuffer(header)
	w := zlib.NewWriter(packed)
	_, _ = w.Write([]byte(content))
	_ = w.Close()
	return packed.Bytes()
}

func TestInflateDoesNotTrustTheLength(t *testing.T) {
	huge, short := deflated([]byte{0x84, 0xFF, 0xFF, 0xFF, 0xFF}, "text"), deflated([]byte{0x81, 3}, "text")
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	_, hugeErr := Inflate(nil, huge)
	_, shortErr := Inflate(nil, short)
	runtime.ReadMemStats(&after)
	if allocated := after.TotalAlloc - before.TotalAlloc; hugeErr == nil || shortErr == nil || allocated > 1<<20 {
		t.Errorf("errors %v and %v, after allocating %d bytes", hugeErr, shortErr, allocated)
	}
}

func FuzzText(f *testing.F) {
	f.Add(uint16(0), false, []byte("quote \" slash \\ tab \t nul \x00 é, and then plain text"))
	f.Add(charset.CollationID("gb18030_bin"), false, []byte("\x81\x30\x81\x30\xB0\xA1"))
	f.Add(charset.CollationID("utf16_bin"), true, deflated([]byte{0x81, 4}, "\xD8\x3D\xDE\x00"))
	f.Fuzz(func(t *testing.T, collation uint16, compressed bool, cell []byte) {
		column := Column{Type: Blob, Collation: collation, Compressed: compressed}
		text, err := column.AppendText(nil, cell, nil)
		if err != nil || collation == charset.Binary {
			return
		}
		quoted, _ := column.AppendJSON(nil, cell, nil)
		var unquoted string
		if err := json.Unmarshal(quoted, &unquoted); err != nil || unquoted != string(text) {
			t.Fatalf("%q is not %q: %v", quoted, text, err)
		}
		if loose := AppendQuoted(nil, cell); !json.Valid(loose) || !utf8.Valid(loose) || !utf8.Valid(charset.AppendUTF8(nil, collation, cell)) {
			t.Fatalf("%q gave invalid text", cell)
		}
	})
}
