// Package geometry reads and writes shapes in MySQL's dialects of WKB, WKT and GeoJSON.
package geometry

import (
	"errors"
	"fmt"
	"slices"
)

// Kind is a shape's number in WKB.
type Kind uint32

// The kinds.
const (
	Point Kind = 1 + iota
	LineString
	Polygon
	MultiPoint
	MultiLineString
	MultiPolygon
	Collection
)

var kindNames = [...]string{"", "Point", "LineString", "Polygon", "MultiPoint", "MultiLineString", "MultiPolygon", "GeometryCollection"}

// String is the kind's name in GeoJSON.
func (k Kind) String() string { return kindNames[k] }

// part is the kind that the parts must have, or 0 for any.
func (k Kind) part() Kind {
	return [...]Kind{Polygon: LineString, MultiPoint: Point, MultiLineString: LineString, MultiPolygon: Polygon, Collection: 0}[k]
}

// Position is a pair of coordinates.
type Position struct{ X, Y float64 }

// Shape is a point or a line string, which has Positions, or any other kind, which has Parts.
// The parts of a polygon are its rings, the outer one first.
type Shape struct {
	Kind      Kind
	Positions []Position
	Parts     []Shape
}

// maxNesting bounds the recursion.
const maxNesting = 100

var errTooDeep = fmt.Errorf("a shape of over %d collections, one within another, is not supported", maxNesting)

// PointAt returns a point.
func PointAt(p Position) Shape { return Shape{Kind: Point, Positions: []Position{p}} }

// Of makes a shape of its parts. Those of a line string are points.
func Of(kind Kind, parts []Shape) (Shape, error) {
	s := Shape{Kind: kind, Parts: parts}
	if kind == LineString {
		if s.Parts = nil; slices.ContainsFunc(parts, func(part Shape) bool { return part.Kind != Point }) {
			return s, errors.New("Invalid GIS data: a LineString is made of points")
		}
		for _, point := range parts {
			s.Positions = append(s.Positions, point.Positions[0])
		}
	}
	return s, s.check()
}

// check takes the parts for checked, except as parts.
func (s Shape) check() error {
	switch {
	case s.Kind == LineString && len(s.Positions) < 2:
		return errors.New("Invalid GIS data: a LineString has at least 2 points")
	case s.Kind > LineString && s.Kind < Collection && len(s.Parts) == 0:
		return fmt.Errorf("Invalid GIS data: a %s cannot be empty", s.Kind)
	}
	for _, part := range s.Parts {
		if s.Kind != Collection && part.Kind != s.Kind.part() {
			return fmt.Errorf("Invalid GIS data: a %s cannot be part of a %s", part.Kind, s.Kind)
		}
		if s.Kind == Polygon && (len(part.Positions) < 4 || !part.IsClosed()) {
			return errors.New("Invalid GIS data: a ring of a Polygon has at least 4 points, and ends where it starts")
		}
	}
	return nil
}

// Contains tells whether any position passes a test.
func (s Shape) Contains(test func(Position) bool) bool {
	return slices.ContainsFunc(s.Positions, test) || slices.ContainsFunc(s.Parts, func(part Shape) bool { return part.Contains(test) })
}

// IsClosed tells whether a line string, or each of several, ends where it starts.
func (s Shape) IsClosed() bool {
	if s.Kind == LineString {
		return s.Positions[0] == s.Positions[len(s.Positions)-1]
	}
	return !slices.ContainsFunc(s.Parts, func(part Shape) bool { return !part.IsClosed() })
}

// Dimension is 0 for points, 1 for lines and 2 for areas. It is -1 if the shape is or holds an empty collection.
func (s Shape) Dimension() int {
	if s.Kind != Collection {
		return int(s.Kind-1) % 3
	}
	most := -1
	for _, part := range s.Parts {
		dimension := part.Dimension()
		if dimension < 0 {
			return -1
		}
		most = max(most, dimension)
	}
	return most
}

// SwapAxes exchanges X and Y, in place.
func (s Shape) SwapAxes() {
	for i, p := range s.Positions {
		s.Positions[i] = Position{p.Y, p.X}
	}
	for _, part := range s.Parts {
		part.SwapAxes()
	}
}
