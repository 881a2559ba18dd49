package sqltype

import (
	"encoding/binary"
	"fmt"
	"slices"
	"strings"

	"github.com/binlogsql/binlogsql/internal/charset"
)

// Irregular is text whose original bytes cannot be recovered from the UTF-8 that is shown for it. Either the text has a
// code that is no character, or it has one of two codes for the same character, as cp932 has for 髙. Both forms are
// kept, so that HEX and comparisons see the real bytes.
type Irregular struct {
	Shown, Bytes string
	// Set is nil where the character set is unknown.
	Set *charset.Charset
}

// Value encodes the text as a Special value:
//
//	length of Shown(4 bytes) Shown  the name of Set  0  Bytes
func (i Irregular) Value() Value {
	text := append(binary.LittleEndian.AppendUint32(nil, uint32(len(i.Shown))), i.Shown...)
	if i.Set != nil {
		text = append(text, i.Set.Name...)
	}
	return Value{Tag: Special, Text: string(slices.Concat(text, []byte{0}, []byte(i.Bytes)))}
}

// Irregular decodes a value of a textual type, if it is Special.
func (v Value) Irregular() (i Irregular, ok bool) {
	if v.Tag != Special {
		return i, false
	}
	end := 4 + binary.LittleEndian.Uint32([]byte(v.Text[:4]))
	name, bytes, _ := strings.Cut(v.Text[end:], "\x00")
	if i.Shown, i.Bytes = v.Text[4:end], bytes; name != "" {
		i.Set = charset.Named(name)
	}
	return i, true
}

// Shown returns the text that a client sees for a value of a textual type.
func (v Value) Shown() string {
	if v.Tag != Special {
		return v.Text
	}
	irregular, _ := v.Irregular()
	return irregular.Shown
}

// In tells whether the original bytes are in a collation's character set.
func (i Irregular) In(c Collation) bool { return i.Set == c.Charset || i.Set == nil && c.Guessed() }

// Exact returns a textual value in the form that package collation compares. That is its UTF-8, in which each code that
// has no character of its own is replaced by a stand-in: a private character from which the code can be recovered.
func (v Value) Exact() (string, error) {
	if v.Tag != Special {
		return v.Text, nil
	}
	return v.withStandIns()
}

func (v Value) withStandIns() (string, error) {
	irregular, _ := v.Irregular()
	if irregular.Set == nil {
		return irregular.Bytes, nil
	}
	text, ok := irregular.Set.DecodeExact(nil, []byte(irregular.Bytes))
	if !ok {
		return "", fmt.Errorf("%.40s is not valid %s, so it cannot be read as text: use CAST(x AS BINARY)", irregular.Shown, irregular.Set.Name)
	}
	return string(text), nil
}

// ToExact returns a textual value in a form that a string function can cut and join, for a result in this collation.
// Irregular text keeps its codes as stand-ins if it is in the same character set. FromExact turns the function's result
// back into a value.
func (c Collation) ToExact(v Value) (string, error) {
	if irregular, ok := v.Irregular(); ok && !c.Charset.IsUTF8() && irregular.In(c) {
		return v.Exact()
	}
	return v.Shown(), nil
}

// FromExact converts text that may have stand-ins to a value, which is irregular if the text has any.
func (c Collation) FromExact(text string) Value {
	if c.Charset.IsUTF8() || c.Charset.HasAllPlanes() || !strings.ContainsFunc(text, isStandIn) {
		return TextValue(text)
	}
	bytes, _ := c.Charset.Encode(nil, text)
	shown := strings.Map(func(r rune) rune {
		if !isStandIn(r) {
			return r
		}
		code, _ := c.Charset.Encode(nil, string(r))
		if character, ok := c.Charset.Decode(nil, code); ok {
			return []rune(string(character))[0]
		}
		return '?'
	}, text)
	return Irregular{shown, string(bytes), c.Charset}.Value()
}

func isStandIn(r rune) bool { return r >= charset.FirstStandIn }

// isIrregular tells whether a cell's bytes differ from what encoding its shown text would give.
func isIrregular(set *charset.Charset, bytes []byte, shown string) bool {
	if set == nil {
		return string(bytes) != shown
	}
	encoded, _ := set.Encode(nil, shown)
	return string(bytes) != string(encoded)
}
