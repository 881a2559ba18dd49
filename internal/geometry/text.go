package geometry

import (
	"cmp"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/binlogsql/binlogsql/decoder/value"
	"github.com/binlogsql/binlogsql/internal/jsontext"
)

var errInvalidWKT = errors.New("Invalid GIS data: the text is not a shape such as POINT(1 2)")

// ParseWKT reads a shape such as POINT(1 2).
func ParseWKT(text string) (Shape, error) {
	r := wktReader{rest: text}
	s := r.shape(0)
	r.require(r.take("") && r.rest == "")
	return s, r.err
}

// wktReader keeps its first error, and then reads no more lists.
type wktReader struct {
	rest string
	err  error
}

func (r *wktReader) require(holds bool) {
	if !holds {
		r.err = cmp.Or(r.err, errInvalidWKT)
	}
}

const spaces = " \t\r\n\f\v"

// take skips spaces, and then a word or a sign if that is next.
func (r *wktReader) take(token string) bool {
	r.rest = strings.TrimLeft(r.rest, spaces)
	if len(r.rest) < len(token) || !strings.EqualFold(r.rest[:len(token)], token) {
		return false
	}
	r.rest = r.rest[len(token):]
	return true
}

func (r *wktReader) shape(depth int) Shape {
	if depth > maxNesting {
		r.err = errTooDeep
		return Shape{}
	}
	kind := Kind(1 + slices.IndexFunc(kindNames[Point:], r.take))
	if r.require(kind != 0); kind == 0 || kind == Collection && r.take("EMPTY") {
		return Shape{Kind: kind}
	}
	return r.body(kind, depth)
}

func (r *wktReader) body(kind Kind, depth int) Shape {
	s := Shape{Kind: kind}
	if r.require(r.take("(")); kind == Collection && r.take(")") {
		return s
	}
	// The points of a MULTIPOINT are all in parentheses, or none is.
	bare := kind == MultiPoint && r.take("") && !strings.HasPrefix(r.rest, "(")
	for more := true; more && r.err == nil; more = kind != Point && r.take(",") {
		switch {
		case kind <= LineString:
			s.Positions = append(s.Positions, r.position())
		case bare:
			s.Parts = append(s.Parts, PointAt(r.position()))
		case kind == Collection:
			s.Parts = append(s.Parts, r.shape(depth+1))
		default:
			s.Parts = append(s.Parts, r.body(kind.part(), depth))
		}
	}
	if r.require(r.take(")")); r.err == nil {
		r.err = s.check()
	}
	return s
}

func (r *wktReader) position() Position { return Position{r.number(), r.number()} }

func (r *wktReader) number() float64 {
	text := strings.TrimLeft(r.rest, spaces)
	r.rest = strings.TrimLeft(text, "0123456789+-.eE")
	f, err := strconv.ParseFloat(text[:len(text)-len(r.rest)], 64)
	r.require(err == nil)
	return f
}

// AppendWKT appends the shape.
func (s Shape) AppendWKT(dst []byte) []byte {
	dst = append(dst, strings.ToUpper(s.Kind.String())...)
	if s.Kind == Collection && len(s.Parts) == 0 {
		return append(dst, " EMPTY"...)
	}
	return s.appendList(dst)
}

func (s Shape) appendList(dst []byte) []byte {
	before := byte('(')
	for _, p := range s.Positions {
		dst, before = value.AppendDouble(append(value.AppendDouble(append(dst, before), p.X), ' '), p.Y), ','
	}
	for _, part := range s.Parts {
		if dst, before = append(dst, before), ','; s.Kind == Collection {
			dst = part.AppendWKT(dst)
		} else {
			dst = part.appendList(dst)
		}
	}
	return append(dst, ')')
}

// AppendGeoJSON appends the shape, whose coordinates must be finite.
func (s Shape) AppendGeoJSON(dst []byte) []byte {
	dst = append(append(dst, `{"type": "`...), s.Kind.String()...)
	if s.Kind == Collection {
		return append(appendArray(append(dst, `", "geometries": `...), s.Parts, Shape.AppendGeoJSON), '}')
	}
	return append(s.appendCoordinates(append(dst, `", "coordinates": `...)), '}')
}

func (s Shape) appendCoordinates(dst []byte) []byte {
	switch s.Kind {
	case Point:
		return s.Positions[0].appendJSON(dst)
	case LineString:
		return appendArray(dst, s.Positions, Position.appendJSON)
	}
	return appendArray(dst, s.Parts, Shape.appendCoordinates)
}

func (p Position) appendJSON(dst []byte) []byte {
	return append(jsontext.AppendDouble(append(jsontext.AppendDouble(append(dst, '['), p.X), ", "...), p.Y), ']')
}

func appendArray[T any](dst []byte, elements []T, appendElement func(T, []byte) []byte) []byte {
	dst = append(dst, '[')
	for i, element := range elements {
		if i > 0 {
			dst = append(dst, ", "...)
		}
		dst = appendElement(element, dst)
	}
	return append(dst, ']')
}
