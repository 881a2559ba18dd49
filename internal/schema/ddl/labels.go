package ddl

import (
	"math/big"
	"strings"

	"github.com/binlogsql/binlogsql/internal/token"
)

// labels reads the members of an ENUM or SET, and tells which are literal bytes.
func labels(list *token.Scanner) (all []string, literal []bool) {
	for item := range list.Items() {
		var label string
		ok, quoted := true, item.Kind == token.String
		if quoted {
			label = item.Next().Value()
		} else {
			label, ok = literalBytes(item)
		}
		if !ok || !item.Done() {
			return nil, nil
		}
		all, literal = append(all, label), append(literal, !quoted)
	}
	return all, literal
}

// literalBytes reads 0x61, x'61', 0b1100001 or b'1100001'.
func literalBytes(s *token.Scanner) (string, bool) {
	word := strings.ToLower(s.Next().Raw)
	if word == "x" || word == "b" {
		word = "0" + word + s.Next().Value()
	}
	bits := 4
	digits, ok := strings.CutPrefix(word, "0x")
	if !ok {
		bits = 1
		digits, ok = strings.CutPrefix(word, "0b")
	}
	n, valid := new(big.Int).SetString("0"+digits, 1<<bits)
	if !ok || !valid {
		return "", false
	}
	return string(n.FillBytes(make([]byte, (len(digits)*bits+7)/8))), true
}
