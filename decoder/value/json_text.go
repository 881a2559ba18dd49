package value

import (
	"bytes"
	"encoding/base64"
	"errors"
	"strconv"

	"github.com/binlogsql/binlogsql/internal/digits"
)

// maxJSONDepth is ten times what MySQL stores.
const maxJSONDepth = 1000

var errJSONDepth = errors.New("a JSON value is nested more than 1000 deep")

func appendDocument(dst, cell []byte) ([]byte, error) {
	root, err := ParseJSON(cell)
	switch {
	case err != nil:
		return dst, err
	case root.code == codeSmallObject:
		return root.appendContainer(dst, 1)
	}
	return root.AppendJSON(dst)
}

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
		return digits.AppendInt(dst, n.Int()), nil
	case KindUint:
		return digits.AppendUint(dst, n.Uint()), nil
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
	opening, closing := byte('['), byte(']')
	if n.isObject() {
		opening, closing = '{', '}'
	}
	dst = append(dst, opening)
	data, count, end := n.data, n.wordAt(0), n.entriesEnd()
	room := len(data) - end
	for i := range count {
		if i > 0 {
			dst = append(dst, ", "...)
		}
		if n.isObject() {
			key, err := n.Key(i)
			if room -= len(key); err != nil || room < 0 {
				return dst, errJSON
			}
			dst = append(AppendQuoted(dst, key), ": "...)
		}
		// Most values are literals, small numbers and short strings, in small containers.
		if n.code&1 == 0 {
			entry := data[end-3*(count-i):][:3]
			switch word := int(entry[1]) | int(entry[2])<<8; {
			case entry[0] == codeInt16:
				dst = digits.AppendInt(dst, int64(int16(word)))
				continue
			case entry[0] == codeLiteral && word == 1:
				dst = append(dst, "true"...)
				continue
			case entry[0] == codeLiteral && word == 2:
				dst = append(dst, "false"...)
				continue
			case entry[0] == codeString && word < len(data):
				if size := 1 + int(data[word]); size <= 0x80 && size <= room && word+size <= len(data) {
					dst, room = AppendQuoted(dst, data[word+1:word+size]), room-size
					continue
				}
			}
		}
		child, err := n.element(i, &room)
		if err == nil {
			dst, err = child.appendJSON(dst, depth)
		}
		if err != nil {
			return dst, err
		}
	}
	return append(dst, closing), nil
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
