package expr

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/binlogsql/binlogsql/internal/geometry"
	"github.com/binlogsql/binlogsql/internal/sqltype"
)

// A shape is stored as its reference system (SRID) in 4 bytes, followed by WKB. In WGS 84 the longitude is stored
// first, but the latitude comes first in the WKT and WKB that functions read and write, and is what ST_X returns.
const wgs84, webMercator = 4326, 3857

var (
	// knownSystems are the reference systems whose order of axes we know.
	knownSystems  = []uint32{0, webMercator, wgs84}
	planarSystems = []uint32{0, webMercator}
	// anySystem is the empty list, which allows every system.
	anySystem []uint32
)

// shape is a value of type GEOMETRY.
type shape struct {
	geometry.Shape
	system uint32
}

func addSpatialFunctions(add adder) {
	add("st_geometrytype", 1, 1, describeShape(anySystem, appendKindName))
	add("st_astext st_aswkt", 1, 1, describeShape(knownSystems, func(g shape, dst []byte) []byte { return g.inAxisOrder().AppendWKT(dst) }))
	add("st_asbinary st_aswkb", 1, 1, ofShape(bytesType(), knownSystems, func(v *rowArgs, g shape) (sqltype.Value, error) {
		return v.built(g.inAxisOrder().AppendWKB(v.buffer())), nil
	}))
	add("st_asgeojson", 1, 1, ofShape(sqltype.JSON, anySystem, geoJSON))
	add("st_swapxy", 1, 1, ofShape(sqltype.Geometry, knownSystems, func(v *rowArgs, g shape) (sqltype.Value, error) {
		g.SwapAxes()
		return g.value(v)
	}))
	add("st_srid", 1, 2, referenceSystem)

	add("st_x", 1, 1, coordinate(false, func(g shape) float64 { return g.inAxisOrder().Positions[0].X }))
	add("st_y", 1, 1, coordinate(false, func(g shape) float64 { return g.inAxisOrder().Positions[0].Y }))
	add("st_longitude", 1, 1, coordinate(true, func(g shape) float64 { return g.Positions[0].X }))
	add("st_latitude", 1, 1, coordinate(true, func(g shape) float64 { return g.Positions[0].Y }))
	add("st_length", 1, 1, ofShape(sqltype.Float64, planarSystems, lineLength))
	add("st_distance", 2, 2, ofShape(sqltype.Float64, planarSystems, pointDistance))

	add("st_dimension", 1, 1, shapeNumber(sqltype.Int64, anySystem, func(g shape) (int, bool) { return g.Dimension(), g.Dimension() >= 0 }))
	add("st_isempty", 1, 1, shapeTest(anySystem, func(g shape) (bool, bool) {
		return !g.Contains(func(geometry.Position) bool { return true }), true
	}))
	add("st_isclosed", 1, 1, shapeTest(planarSystems, func(g shape) (bool, bool) {
		return g.IsClosed(), g.Kind == geometry.LineString || g.Kind == geometry.MultiLineString
	}))
	add("st_numpoints", 1, 1, countParts(shape.points))
	add("st_numinteriorrings st_numinteriorring", 1, 1, countParts(shape.holes))
	add("st_numgeometries", 1, 1, countParts(shape.members))

	numbered := func(v *rowArgs, _ int) int { return v.clampedInt(1) }
	first := func(*rowArgs, int) int { return 1 }
	add("st_startpoint", 1, 1, partOfShape(shape.points, first))
	add("st_endpoint", 1, 1, partOfShape(shape.points, func(_ *rowArgs, count int) int { return count }))
	add("st_pointn", 2, 2, partOfShape(shape.points, numbered))
	add("st_exteriorring", 1, 1, partOfShape(shape.rings, first))
	add("st_interiorringn", 2, 2, partOfShape(shape.holes, numbered))
	add("st_geometryn", 2, 2, partOfShape(shape.members, numbered))

	add("point", 2, 2, makePoint)
	for i, names := range []string{"linestring", "polygon", "multipoint", "multilinestring", "multipolygon", "geomcollection geometrycollection"} {
		add(names, 1, many, makeShape(geometry.LineString+geometry.Kind(i)))
	}
	parseWKB := func(text string) (geometry.Shape, error) { return geometry.ParseWKB([]byte(text)) }
	// A kind's place in this list is its number in WKB.
	for kind, words := range []string{"geom geometry", "point", "line linestring", "poly polygon", "mpoint multipoint", "mline multilinestring", "mpoly multipolygon", "geomcoll geometrycollection"} {
		for word := range strings.FieldsSeq(words) {
			add("st_"+word+"fromtext", 1, 2, parsedShape(geometry.ParseWKT, geometry.Kind(kind)))
			add("st_"+word+"fromwkb", 1, 2, parsedShape(parseWKB, geometry.Kind(kind)))
		}
	}
}

func checkSystem(systems []uint32, system int64) error {
	if len(systems) > 0 && !slices.ContainsFunc(systems, func(known uint32) bool { return int64(known) == system }) {
		return fmt.Errorf("SRID %d is not supported, only %v: ST_SRID(shape, 0) gives the coordinates as they are stored", system, systems)
	}
	return nil
}

// shape reads argument i as a shape, which must be in one of the given reference systems.
func (v *rowArgs) shape(i int, systems []uint32) (g shape, err error) {
	stored := v.bytes(i, sqltype.BinaryCollation)
	if g.Shape, err = geometry.ParseWKB(stored[min(len(stored), 4):]); err != nil {
		return g, err
	}
	g.system = binary.LittleEndian.Uint32(stored)
	return g, checkSystem(systems, int64(g.system))
}

func (g shape) value(v *rowArgs) (sqltype.Value, error) {
	if g.system == wgs84 && g.Contains(func(p geometry.Position) bool { return math.Abs(p.X) > 180 || math.Abs(p.Y) > 90 }) {
		return sqltype.NullValue, errors.New("a latitude or a longitude is out of range: in SRID 4326 the latitude comes first")
	}
	return v.built(g.AppendWKB(binary.LittleEndian.AppendUint32(v.buffer(), g.system))), nil
}

// inAxisOrder converts a shape between the stored order of the axes and the order of its reference system, in either
// direction. It changes the coordinates in place.
func (g shape) inAxisOrder() shape {
	if g.system == wgs84 {
		g.SwapAxes()
	}
	return g
}

// spatial binds a row function, and puts the function's name before its errors.
func (s callSite) spatial(t sqltype.Type, result rowFunc) *Expr {
	return s.perRowOrError(t, func(v *rowArgs) (sqltype.Value, error) {
		value, err := result(v)
		if err != nil {
			err = fmt.Errorf("%s: %w", s.name, err)
		}
		return value, err
	})
}

// ofShape returns the builder of a function whose first argument is a shape in one of the given reference systems.
func ofShape(t sqltype.Type, systems []uint32, result func(*rowArgs, shape) (sqltype.Value, error)) builder {
	return func(s callSite) *Expr {
		return s.spatial(t, func(v *rowArgs) (sqltype.Value, error) {
			g, err := v.shape(0, systems)
			if err != nil {
				return sqltype.NullValue, err
			}
			return result(v, g)
		})
	}
}

func describeShape(systems []uint32, appendText func(shape, []byte) []byte) builder {
	return func(s callSite) *Expr {
		return ofShape(s.connectionText(), systems, func(v *rowArgs, g shape) (sqltype.Value, error) { return v.built(appendText(g, v.buffer())), nil })(s)
	}
}

func appendKindName(g shape, dst []byte) []byte {
	if g.Kind == geometry.Collection {
		return append(dst, "GEOMCOLLECTION"...)
	}
	return append(dst, strings.ToUpper(g.Kind.String())...)
}

func geoJSON(v *rowArgs, g shape) (sqltype.Value, error) {
	if g.Contains(func(p geometry.Position) bool { return math.IsNaN(0*p.X + 0*p.Y) }) {
		return sqltype.NullValue, errors.New("Invalid GIS data: a coordinate is not a finite number")
	}
	return v.built(g.AppendGeoJSON(v.buffer())), nil
}

// referenceSystem binds ST_SRID. With a second argument, it changes the system and keeps the coordinates.
func referenceSystem(s callSite) *Expr {
	if len(s.args) == 1 {
		return shapeNumber(sqltype.Int64, anySystem, func(g shape) (int, bool) { return int(g.system), true })(s)
	}
	return ofShape(sqltype.Geometry, anySystem, func(v *rowArgs, g shape) (sqltype.Value, error) {
		if err := checkSystem(knownSystems, int64(v.clampedInt(1))); err != nil {
			return sqltype.NullValue, err
		}
		return shape{g.Shape, uint32(v.clampedInt(1))}.value(v)
	})(s)
}

func coordinate(geographic bool, read func(shape) float64) builder {
	return ofShape(sqltype.Float64, knownSystems, func(_ *rowArgs, g shape) (sqltype.Value, error) {
		switch {
		case g.Kind != geometry.Point:
			return sqltype.NullValue, fmt.Errorf("the shape must be a point, and is a %s", g.Kind)
		case geographic && g.system != wgs84:
			return sqltype.NullValue, fmt.Errorf("SRID %d has no latitude or longitude: use ST_X and ST_Y", g.system)
		}
		return sqltype.DoubleValue(read(g)), nil
	})
}

var errKindOfShape = errors.New("this kind of shape is not supported")

func distance(a, b geometry.Position) float64 {
	dx, dy := a.X-b.X, a.Y-b.Y
	return math.Sqrt(float64(dx*dx) + float64(dy*dy)) // The conversions keep the compiler from fusing the multiplication and the addition, which rounds differently.
}

func finiteLength(length float64) (sqltype.Value, error) {
	if math.IsNaN(0 * length) {
		return sqltype.NullValue, errors.New("the result is out of range")
	}
	return sqltype.DoubleValue(length), nil
}

func lineLength(_ *rowArgs, g shape) (sqltype.Value, error) {
	if g.Kind >= geometry.MultiPoint {
		return sqltype.NullValue, errKindOfShape
	}
	if g.Kind != geometry.LineString {
		return sqltype.NullValue, nil
	}
	length := 0.0
	for i, end := range g.Positions[1:] {
		length += distance(g.Positions[i], end)
	}
	return finiteLength(length)
}

func pointDistance(v *rowArgs, g shape) (sqltype.Value, error) {
	other, err := v.shape(1, planarSystems)
	switch {
	case err != nil:
		return sqltype.NullValue, err
	case g.Kind != geometry.Point || other.Kind != geometry.Point:
		return sqltype.NullValue, errKindOfShape
	case g.system != other.system:
		return sqltype.NullValue, fmt.Errorf("the shapes have different SRIDs, %d and %d", g.system, other.system)
	}
	return finiteLength(distance(g.Positions[0], other.Positions[0]))
}

// shapeNumber returns the builder of a function that is NULL for the shapes to which it does not apply.
func shapeNumber(t sqltype.Type, systems []uint32, measure func(shape) (n int, applies bool)) builder {
	return ofShape(t, systems, func(_ *rowArgs, g shape) (sqltype.Value, error) {
		if n, applies := measure(g); applies {
			return countValue(n), nil
		}
		return sqltype.NullValue, nil
	})
}

func shapeTest(systems []uint32, test func(shape) (holds, applies bool)) builder {
	return shapeNumber(sqltype.Boolean, systems, func(g shape) (int, bool) {
		holds, applies := test(g)
		return int(sqltype.BoolValue(holds).Word), applies
	})
}

// partLister lists some parts of a shape. applies is false if that kind of shape has no such parts.
type partLister func(shape) (parts []geometry.Shape, applies bool)

func (g shape) points() (points []geometry.Shape, applies bool) {
	for _, p := range g.Positions {
		points = append(points, geometry.PointAt(p))
	}
	return points, g.Kind == geometry.LineString
}

func (g shape) rings() ([]geometry.Shape, bool) { return g.Parts, g.Kind == geometry.Polygon }

func (g shape) holes() ([]geometry.Shape, bool) {
	return g.Parts[min(1, len(g.Parts)):], g.Kind == geometry.Polygon
}

func (g shape) members() ([]geometry.Shape, bool) { return g.Parts, g.Kind >= geometry.MultiPoint }

func countParts(list partLister) builder {
	return shapeNumber(sqltype.Int64, anySystem, func(g shape) (int, bool) {
		parts, applies := list(g)
		return len(parts), applies
	})
}

// partOfShape returns the builder of a function that chooses a part by its number, which counts from 1.
func partOfShape(list partLister, choose func(v *rowArgs, count int) int) builder {
	return ofShape(sqltype.Geometry, anySystem, func(v *rowArgs, g shape) (sqltype.Value, error) {
		parts, applies := list(g)
		if n := choose(v, len(parts)); applies && n >= 1 && n <= len(parts) {
			return shape{parts[n-1], g.system}.value(v)
		}
		return sqltype.NullValue, nil
	})
}

func makePoint(s callSite) *Expr {
	return s.spatial(sqltype.Geometry, func(v *rowArgs) (sqltype.Value, error) {
		return shape{Shape: geometry.PointAt(geometry.Position{X: v.double(0), Y: v.double(1)})}.value(v)
	})
}

// makeShape returns the builder of a function such as LINESTRING, whose arguments are the parts of a new shape.
func makeShape(kind geometry.Kind) builder {
	return func(s callSite) *Expr {
		return s.spatial(sqltype.Geometry, func(v *rowArgs) (sqltype.Value, error) {
			parts := make([]geometry.Shape, v.count())
			for i := range parts {
				part, err := v.shape(i, []uint32{0})
				if err != nil {
					return sqltype.NullValue, err
				}
				parts[i] = part.Shape
			}
			whole, err := geometry.Of(kind, parts)
			if err != nil {
				return sqltype.NullValue, err
			}
			return shape{Shape: whole}.value(v)
		})
	}
}

// parsedShape returns the builder of a function that parses a shape of one kind, or of any kind if kind is 0.
func parsedShape(parse func(string) (geometry.Shape, error), kind geometry.Kind) builder {
	return func(s callSite) *Expr {
		return s.spatial(sqltype.Geometry, func(v *rowArgs) (sqltype.Value, error) {
			system := v.clampedIntOr(1, 0)
			parsed, err := parse(v.text(0))
			if err == nil && kind != 0 && parsed.Kind != kind {
				err = fmt.Errorf("the shape must be a %s, and is a %s", kind, parsed.Kind)
			}
			if err == nil {
				err = checkSystem(knownSystems, int64(system))
			}
			if err != nil {
				return sqltype.NullValue, err
			}
			return shape{parsed, uint32(system)}.inAxisOrder().value(v)
		})
	}
}
