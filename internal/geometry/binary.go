package geometry

import (
	"encoding/binary"
	"errors"
	"math"
)

// In WKB, as MySQL stores it, every number is little-endian:
//
//	shape        1, kind(4), body
//	point        X(8) Y(8)
//	line string  count(4), that many bodies of points
//	polygon      count(4), that many bodies of line strings
//	the others   count(4), that many shapes

var errInvalidWKB = errors.New("Invalid GIS data: the value is not well-formed, little-endian WKB")

// ParseWKB reads a shape.
func ParseWKB(wkb []byte) (Shape, error) {
	r := wkbReader{wkb}
	s, err := r.shape(0)
	if err == nil && len(r.rest) > 0 {
		err = errInvalidWKB
	}
	return s, err
}

type wkbReader struct{ rest []byte }

func (r *wkbReader) take(size uint64) ([]byte, bool) {
	if size > uint64(len(r.rest)) {
		return nil, false
	}
	taken := r.rest[:size]
	r.rest = r.rest[size:]
	return taken, true
}

func (r *wkbReader) shape(depth int) (Shape, error) {
	if depth > maxNesting {
		return Shape{}, errTooDeep
	}
	if head, ok := r.take(5); ok && head[0] == 1 {
		if kind := Kind(binary.LittleEndian.Uint32(head[1:])); kind >= Point && kind <= Collection {
			return r.body(kind, depth)
		}
	}
	return Shape{}, errInvalidWKB
}

func (r *wkbReader) body(kind Kind, depth int) (s Shape, err error) {
	s.Kind = kind
	count := uint64(1)
	if kind != Point {
		bytes, ok := r.take(4)
		if !ok {
			return s, errInvalidWKB
		}
		count = uint64(binary.LittleEndian.Uint32(bytes))
	}
	if kind <= LineString {
		bytes, ok := r.take(16 * count)
		if !ok {
			return s, errInvalidWKB
		}
		s.Positions = make([]Position, count)
		for i := range s.Positions {
			s.Positions[i] = Position{readDouble(bytes[16*i:]), readDouble(bytes[16*i+8:])}
		}
		return s, s.check()
	}
	for range count {
		var part Shape
		if kind == Polygon {
			part, err = r.body(LineString, depth)
		} else {
			part, err = r.shape(depth + 1)
		}
		if err != nil {
			return s, err
		}
		s.Parts = append(s.Parts, part)
	}
	return s, s.check()
}

func readDouble(bytes []byte) float64 { return math.Float64frombits(binary.LittleEndian.Uint64(bytes)) }

// AppendWKB appends the shape.
func (s Shape) AppendWKB(dst []byte) []byte {
	return s.appendBody(binary.LittleEndian.AppendUint32(append(dst, 1), uint32(s.Kind)))
}

func (s Shape) appendBody(dst []byte) []byte {
	if s.Kind != Point {
		dst = binary.LittleEndian.AppendUint32(dst, uint32(len(s.Positions)+len(s.Parts)))
	}
	for _, p := range s.Positions {
		dst = binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(dst, math.Float64bits(p.X)), math.Float64bits(p.Y))
	}
	for _, part := range s.Parts {
		if s.Kind == Polygon {
			dst = part.appendBody(dst)
		} else {
			dst = part.AppendWKB(dst)
		}
	}
	return dst
}
