package value

import (
	"encoding/binary"
	"errors"
	"math"
)

// MySQL's binary JSON is a type code and a value. A word is 2 little-endian bytes in a
// small container and 4 in a large one, and offsets count from the container's start.
//
//	object  count(word) size(word) {offset(word) length(2)}... entry... keys values
//	array   count(word) size(word) entry... values
//	entry   code(1), then the value itself if it fits a word, else offset(word)
//	string  length(varint) UTF-8
//	opaque  SQL type(1) length(varint) bytes
//
// Keys are sorted by length, then by bytes. An update in place leaves gaps, and
// values out of order.
const (
	codeSmallObject = iota
	codeLargeObject
	codeSmallArray
	codeLargeArray
	codeLiteral
	codeInt16
	codeUint16
	codeInt32
	codeUint32
	codeInt64
	codeUint64
	codeDouble
	codeString
	codeOpaque = 15
)

// scalarSizes is 0 for the codes whose size varies.
var scalarSizes = [16]uint8{
	codeLiteral: 1, codeInt16: 2, codeUint16: 2, codeInt32: 4, codeUint32: 4, codeInt64: 8, codeUint64: 8, codeDouble: 8,
}

// entrySizes has the bytes that a container's header takes for each value, with its key.
var entrySizes = [...]int{codeSmallObject: 7, codeLargeObject: 11, codeSmallArray: 3, codeLargeArray: 5}

var errJSON = errors.New("a JSON value is damaged")

// Kind is the type of a JSON value.
type Kind uint8

// The kinds. KindOther is any other SQL value, which MySQL prints in base64.
const (
	KindMissing Kind = iota
	KindNull
	KindBool
	KindInt
	KindUint
	KindDouble
	KindDecimal
	KindString
	KindDate
	KindTime
	KindDateTime
	KindOther
	KindArray
	KindObject
)

// Node is a value within a binary JSON cell, whose bytes it shares. The zero Node is
// what a lookup gives when it finds nothing, and further lookups in it find nothing.
type Node struct {
	// data is all of the value's encoding, apart from its code.
	data []byte
	code byte
}

// ParseJSON returns a JSON cell's top value. It reads no more than that value's header.
func ParseJSON(cell []byte) (Node, error) {
	if len(cell) == 0 {
		return Node{code: codeLiteral, data: nullLiteral[:]}, nil
	}
	return cutNode(cell[0], cell[1:])
}

var nullLiteral [1]byte

// cutNode takes the value at the front of b, and checks that its header fits in it.
func cutNode(code byte, b []byte) (Node, error) {
	var size uint64
	switch {
	case code == codeString && len(b) > 0 && b[0] < 0x80:
		size = 1 + uint64(b[0])
	case code == codeSmallObject && len(b) >= 4:
		if size = uint64(binary.LittleEndian.Uint16(b[2:4])); 4+7*uint64(binary.LittleEndian.Uint16(b)) > size {
			return Node{}, errJSON
		}
	case code <= codeLargeArray:
		n := Node{code: code, data: b}
		word := n.word()
		if len(b) < 2*word {
			return Node{}, errJSON
		}
		if size = uint64(n.wordAt(word)); uint64(n.entriesEnd()) > size {
			return Node{}, errJSON
		}
	case code < codeString:
		size = uint64(scalarSizes[code])
	case code == codeString || code == codeOpaque && len(b) > 0:
		skip := int(code & 1)
		length, width := binary.Uvarint(b[skip:])
		if width <= 0 || width > 5 {
			return Node{}, errJSON
		}
		size = uint64(skip+width) + length
	default:
		return Node{}, errJSON
	}
	if size > uint64(len(b)) || code == codeLiteral && b[0] > 2 {
		return Node{}, errJSON
	}
	return Node{code: code, data: b[:size]}, nil
}

// Kind is the value's type.
func (n Node) Kind() Kind {
	if n.data == nil {
		return KindMissing
	}
	switch n.code {
	case codeSmallObject, codeLargeObject:
		return KindObject
	case codeSmallArray, codeLargeArray:
		return KindArray
	case codeLiteral:
		if n.data[0] == 0 {
			return KindNull
		}
		return KindBool
	case codeInt16, codeInt32, codeInt64:
		return KindInt
	case codeUint16, codeUint32, codeUint64:
		return KindUint
	case codeDouble:
		return KindDouble
	case codeString:
		return KindString
	}
	switch n.data[0] {
	case byte(Decimal):
		return KindDecimal
	case byte(Date):
		return KindDate
	case 11:
		return KindTime
	case 7, 12:
		return KindDateTime
	}
	return KindOther
}

// Bool reads a KindBool.
func (n Node) Bool() bool { return n.data[0] == 1 }

// Int reads a KindInt.
func (n Node) Int() int64 { return signExtend(n.data) }

// Uint reads a KindUint.
func (n Node) Uint() uint64 { return littleEndian(n.data) }

// Float reads a KindDouble.
func (n Node) Float() float64 { return math.Float64frombits(littleEndian(n.data)) }

// Bytes is the text of a KindString, or the content of a KindOther.
func (n Node) Bytes() []byte {
	b := n.data[n.code&1:]
	for b[0] >= 0x80 {
		b = b[1:]
	}
	return b[1:]
}

// Len counts an array's elements or an object's members. It is 0 for other kinds.
func (n Node) Len() int {
	if n.data == nil || n.code > codeLargeArray {
		return 0
	}
	return n.wordAt(0)
}

// Element is an array's element i, or the value of an object's member i.
func (n Node) Element(i int) (Node, error) {
	count := n.Len()
	if i < 0 || i >= count {
		return Node{}, nil
	}
	word := n.word()
	entry := n.entriesEnd() - (count-i)*(1+word)
	code := n.data[entry]
	if inlined(code, word) {
		return cutNode(code, n.data[entry+1:])
	}
	offset := n.wordAt(entry + 1)
	if offset > len(n.data) {
		return Node{}, errJSON
	}
	return cutNode(code, n.data[offset:])
}

// Member is the value that an object has for a name.
func (n Node) Member(name string) (Node, error) {
	if !n.isObject() {
		return Node{}, nil
	}
	for low, high := 0, n.Len(); low < high; {
		middle := (low + high) / 2
		key, err := n.Key(middle)
		switch {
		case err != nil:
			return Node{}, err
		case string(key) == name:
			return n.Element(middle)
		case len(key) < len(name) || len(key) == len(name) && string(key) < name:
			low = middle + 1
		default:
			high = middle
		}
	}
	return Node{}, nil
}

// Key is the name of an object's member i, which must exist.
func (n Node) Key(i int) ([]byte, error) {
	var start, end int
	if n.code == codeSmallObject {
		entry := binary.LittleEndian.Uint32(n.data[4+4*i:])
		start, end = int(entry&0xFFFF), int(entry&0xFFFF+entry>>16)
	} else {
		entry := binary.LittleEndian.Uint64(n.data[6+6*i:]) >> 16
		start, end = int(uint32(entry)), int(uint32(entry))+int(entry>>32)
	}
	if end > len(n.data) {
		return nil, errJSON
	}
	return n.data[start:end], nil
}

// child returns a container's member or element i, and takes the bytes that it
// occupies from room, which starts as n.room(). Offsets that overlap could make a few
// bytes stand for a huge document; they run out of room instead.
func (n Node) child(i int, room *int) (key []byte, child Node, err error) {
	if n.isObject() {
		if key, err = n.Key(i); err != nil {
			return nil, Node{}, err
		}
	}
	*room -= len(key)
	child, err = n.element(i, room)
	return key, child, err
}

// element is child without the key.
func (n Node) element(i int, room *int) (Node, error) {
	child, err := n.Element(i)
	if !inlined(child.code, n.word()) {
		*room -= len(child.data)
	}
	if err == nil && *room < 0 {
		return Node{}, errJSON
	}
	return child, err
}

func (n Node) room() int { return len(n.data) - n.entriesEnd() }

func (n Node) isObject() bool { return n.code <= codeLargeObject }

func (n Node) word() int { return 2 << (n.code & 1) }

func (n Node) wordAt(offset int) int {
	if n.code&1 == 0 {
		return int(binary.LittleEndian.Uint16(n.data[offset : offset+2 : offset+2]))
	}
	return int(binary.LittleEndian.Uint32(n.data[offset : offset+4 : offset+4]))
}

func (n Node) entriesEnd() int {
	return 2*n.word() + n.wordAt(0)*entrySizes[n.code&3]
}

func inlined(code byte, word int) bool {
	return code >= codeLiteral && code < codeString && int(scalarSizes[code]) <= word
}
