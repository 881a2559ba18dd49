package sqltype

import (
	"context"
	"fmt"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/binlogsql/binlogsql/internal/charset"
)

// Irregular is the engine value of text whose bytes cannot be told from what is shown: it has
// a code that is no character, or one of two codes for a character, as cp932 has for 髙.
type Irregular struct {
	shown, bytes string
	// set is nil where the character set is unknown.
	set *charset.Charset
}

var _ sql.StringWrapper = Irregular{}

// To go-mysql-server's own functions, it is the text that is shown.

func (v Irregular) Unwrap(context.Context) (string, error)          { return v.shown, nil }
func (v Irregular) UnwrapAny(context.Context) (any, error)          { return v.shown, nil }
func (v Irregular) IsExactLength() bool                             { return true }
func (v Irregular) MaxByteLength() int64                            { return int64(len(v.shown)) }
func (v Irregular) Compare(context.Context, any) (int, bool, error) { return 0, false, nil }
func (v Irregular) Hash() any                                       { return v.bytes }

// In tells whether the bytes are text of a collation's character set.
func (v Irregular) In(c Collation) bool { return v.set == c.Charset || v.set == nil && c.Guessed() }

// Exact is String as package collation takes it: an Irregular has stand-ins for its odd codes.
func Exact(t sql.Type, v any) (string, error) {
	irregular, ok := v.(Irregular)
	switch {
	case !ok:
		return String(t, v), nil
	case irregular.set == nil:
		return irregular.bytes, nil
	}
	text, ok := irregular.set.DecodeExact(nil, []byte(irregular.bytes))
	if !ok {
		return "", fmt.Errorf("%.40s is not valid %s, so it cannot be read as text: use CAST(x AS BINARY)", irregular.shown, irregular.set.Name)
	}
	return string(text), nil
}

// ToExact is a value as part of a result in the collation. FromExact finishes that.
func (c Collation) ToExact(t sql.Type, v any) (string, error) {
	if irregular, ok := v.(Irregular); ok && !c.Charset.IsUTF8() && irregular.In(c) {
		return Exact(t, v)
	}
	return String(t, v), nil
}

// FromExact is the engine value of text that may have stand-ins.
func (c Collation) FromExact(text string) any {
	if c.Charset.IsUTF8() || c.Charset.HasAllPlanes() || !strings.ContainsFunc(text, isStandIn) {
		return text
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
	return Irregular{shown, string(bytes), c.Charset}
}

func isStandIn(r rune) bool { return r >= charset.FirstStandIn }

// isIrregular tells whether a cell's bytes differ from those of the text shown for it.
func isIrregular(set *charset.Charset, bytes []byte, shown string) bool {
	if set == nil {
		return string(bytes) != shown
	}
	encoded, _ := set.Encode(nil, shown)
	return string(bytes) != string(encoded)
}
