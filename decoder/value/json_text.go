package value

import (
	"bytes"
	"encoding/base64"
	"errors"
	"strconv"
)

// maxJSONDepth is ten times what MySQL stores.
const maxJSONDepth = 1000

var errJSONDepth = errors.New("a JSON value is nested more than 1000 deep")

// AppendJSON appends the value as MySQL prints it.
func (n Node) AppendJSON(dst []byte) ([]byte, error) { return n.appendJSON(dst, 0) }

func (n Node) appendJSON(dst []byte, depth int) ([]byte, error) {
	switch kind := n.Kind(); kind {
	case KindObject, KindArray:
		return n.appendContainer(dst, depth+1)
	case KindMissing, KindNull:
		return append(dst, "null"...), nil
	case KindBool:
		return strconv.AppendBool(dst, n.Bool()), nil
	case KindInt:
		return strconv.AppendInt(dst, n.Int(), 10), nil
	case KindUint:
		return strconv.AppendUint(dst, n.Uint(), 10), nil
	case KindString:
		return AppendQuoted(dst, n.Bytes()), nil
	case KindDouble:
		if !finite(n.Float()) {
			return dst, errNotFinite
		}
		start := len(dst)
		if dst = AppendDouble(dst, n.Float()); !bytes.ContainsAny(dst[start:], ".e") {
			dst = append(dst, ".0"...)
		}
		return dst, nil
	case KindDecimal:
		return appendJSONDecimal(dst, n.Bytes())
	case KindOther:
		return appendJSONBase64(dst, n.data[0], n.Bytes()), nil
	default:
		return appendJSONTime(dst, kind, n.Bytes())
	}
}

func (n Node) appendContainer(dst []byte, depth int) ([]byte, error) {
	if depth > maxJSONDepth {
		return dst, errJSONDepth
	}
	brackets := "[]"
	if n.isObject() {
		brackets = "{}"
	}
	dst = append(dst, brackets[0])
	room := n.room()
	for i := range n.Len() {
		key, child, err := n.child(i, &room)
		if err != nil {
			return dst, err
		}
		if i > 0 {
			dst = append(dst, ", "...)
		}
		if n.isObject() {
			dst = append(AppendQuoted(dst, key), ": "...)
		}
		if dst, err = child.appendJSON(dst, depth); err != nil {
			return dst, err
		}
	}
	return append(dst, brackets[1]), nil
}

// appendJSONDecimal reads precision(1) scale(1) and a DECIMAL.
func appendJSONDecimal(dst, b []byte) ([]byte, error) {
	if len(b) < 3 || b[1] > b[0] || len(b)-2 != decimalSize(int(b[0]), int(b[1])) {
		return dst, errJSON
	}
	return appendDecimal(dst, b[2:], int(b[0]), int(b[1]))
}

// appendJSONTime reads a signed little-endian number: the bits of a DATETIME or TIME,
// then 24 bits of microseconds.
func appendJSONTime(dst []byte, kind Kind, b []byte) ([]byte, error) {
	if len(b) != 8 {
		return dst, errJSON
	}
	signed := signExtend(b)
	clock, micros := magnitude(signed)>>24, magnitude(signed)&(1<<24-1)
	parts, t := unpackDateTime(clock, micros), DateTime
	switch kind {
	case KindDate:
		t = Date
	case KindTime:
		parts, t = unpackTime(clock, micros, signed < 0), Time
	}
	return append(parts.Append(append(dst, '"'), t, 6), '"'), nil
}

// appendJSONBase64 breaks lines after 76 characters, as MySQL does.
func appendJSONBase64(dst []byte, sqlType byte, b []byte) []byte {
	const line = 76 / 4 * 3
	dst = append(strconv.AppendUint(append(dst, `"base64:type`...), uint64(sqlType), 10), ':')
	for ; len(b) > line; b = b[line:] {
		dst = append(base64.StdEncoding.AppendEncode(dst, b[:line]), `\n`...)
	}
	return append(base64.StdEncoding.AppendEncode(dst, b), '"')
}
