package exact

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	gmsfunction "github.com/dolthub/go-mysql-server/sql/expression/function"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/binlogsql/binlogsql/decoder/value"
	"github.com/binlogsql/binlogsql/internal/jsontext"
	"github.com/binlogsql/binlogsql/internal/sqltype"
)

// The spatial functions are go-mysql-server's, behind checks that keep them to
// the shapes and reference systems for which they give MySQL's answers.

// An operand of a spatial function: the type that go-mysql-server takes it in, and how to read it.
type spatialOperand struct {
	typ  sql.Type
	read func(v values, i int) (any, error)
}

var errInvalidWKT = errors.New("Invalid GIS data: the text is not a shape such as POINT(1 2)")

const wgs84, webMercator = 4326, 3857

var (
	// The order of the axes depends on the reference system, and is known for these.
	knownSystems  = []uint32{0, webMercator, wgs84}
	planarSystems = []uint32{0, webMercator}

	anyShape    = shapeIn(nil)
	knownShape  = shapeIn(knownSystems)
	planarShape = shapeIn(planarSystems)
	planarPoint = shapeIn(planarSystems, types.WKBPointID)

	coordinate  = spatialOperand{types.Float64, func(v values, i int) (any, error) { return v.double(i), nil }}
	shapeNumber = spatialOperand{types.Int64, func(v values, i int) (any, error) { return int64(v.small(i)), nil }}
	knownSystem = spatialOperand{types.Int64, func(v values, i int) (any, error) {
		return int64(v.small(i)), checkSystem(knownSystems, uint32(v.small(i)))
	}}
	wellKnownText   = spatialOperand{types.LongText, func(v values, i int) (any, error) { return v.text(i), checkWKT(v.text(i)) }}
	wellKnownBinary = spatialOperand{types.LongBlob, func(v values, i int) (any, error) { return []byte(v.text(i)), checkWKB([]byte(v.text(i))) }}
)

func addSpatialFunctions(add adder) {
	wrap := func(names string, fewest int, operands ...spatialOperand) {
		add(names, fewest, len(operands), spatial(operands))
	}
	for _, name := range []string{"st_geometrytype", "st_dimension", "st_isempty", "st_numpoints", "st_startpoint", "st_endpoint", "st_numgeometries"} {
		wrap(name, 1, anyShape)
	}
	wrap("st_geometryn", 2, anyShape, shapeNumber)
	wrap("st_pointn", 2, nullUnless(types.WKBLineID), shapeNumber)
	wrap("st_exteriorring", 1, nullUnless(types.WKBPolyID))
	wrap("st_interiorringn", 2, nullUnless(types.WKBPolyID), shapeNumber)
	wrap("st_numinteriorrings st_numinteriorring", 1, nullUnless(types.WKBPolyID))
	for _, names := range []string{"st_astext st_aswkt", "st_asbinary st_aswkb", "st_x", "st_y", "st_latitude", "st_longitude", "st_swapxy"} {
		wrap(names, 1, knownShape)
	}
	wrap("st_srid", 1, anyShape, knownSystem)
	wrap("st_asgeojson", 1, anyShape)
	wrap("st_length", 1, planarShape)
	wrap("st_isclosed", 1, planarShape)
	wrap("st_distance", 2, planarPoint, planarPoint)

	wrap("point", 2, coordinate, coordinate)
	for _, names := range []string{"linestring", "polygon", "multipoint", "multilinestring", "multipolygon", "geomcollection geometrycollection"} {
		add(names, 1, many, spatial([]spatialOperand{shapeIn([]uint32{0})}))
	}
	// A kind's place in this list is its number in WKB.
	for kind, words := range []string{"geom geometry", "point", "line linestring", "poly polygon", "mpoint multipoint", "mline multilinestring", "mpoly multipolygon", "geomcoll geometrycollection"} {
		for word := range strings.FieldsSeq(words) {
			add("st_"+word+"fromtext", 1, 2, parsedShape("st_geomfromtext", wellKnownText, uint32(kind)))
			add("st_"+word+"fromwkb", 1, 2, parsedShape("st_geomfromwkb", wellKnownBinary, uint32(kind)))
		}
	}
}

// parsedShape makes a function that reads a shape of one kind, or with kind 0 of any.
func parsedShape(parser string, source spatialOperand, kind uint32) func(site) sql.Expression {
	return func(s site) sql.Expression {
		shape := spatial([]spatialOperand{source, knownSystem})(s.with(parser, s.args...))
		return s.with(s.name, shape).checked(types.GeometryType{}, func(v values) (any, error) {
			if kind != 0 && kindOfShape(v.text(0)) != kind {
				return nil, fmt.Errorf("%s got another kind of shape", s.name)
			}
			return v.at(0), nil
		})
	}
}

// spatial makes go-mysql-server's function of the site's name. The last operand stands for any further ones.
func spatial(operands []spatialOperand) func(site) sql.Expression {
	operand := func(i int) spatialOperand { return operands[min(i, len(operands)-1)] }
	return func(s site) sql.Expression {
		fields := make([]sql.Expression, len(s.args))
		for i := range fields {
			fields[i] = expression.NewGetField(i, operand(i).typ, "", false)
		}
		at := slices.IndexFunc(gmsfunction.BuiltIns, func(f sql.Function) bool { return f.FunctionName() == s.name })
		stock, err := gmsfunction.BuiltIns[at].NewInstance(s.ctx, fields)
		if err != nil {
			return s.refuse("%w", err)
		}
		t, finish := s.spatialResult(stock.Type(s.ctx))
		return s.checked(t, func(v values) (result any, err error) {
			row := make(sql.Row, v.count())
			for i := 0; i < len(row) && err == nil; i++ {
				row[i], err = operand(i).read(v, i)
			}
			if err == nil {
				result, err = stock.Eval(v.ctx, row)
			}
			if err == nil && result == nil && s.name == "st_geomfromtext" {
				err = errInvalidWKT
			}
			if err == nil && result != nil {
				result, err = finish(v.ctx, result)
			}
			if err != nil {
				return nil, fmt.Errorf("%s: %w", s.name, err)
			}
			return result, nil
		})
	}
}

// spatialResult gives the type of a result here, and how to bring a value to it.
func (s site) spatialResult(stock sql.Type) (sql.Type, func(*sql.Context, any) (any, error)) {
	switch class := sqltype.ClassOf(stock); {
	case types.IsGeometry(stock):
		return types.GeometryType{}, func(_ *sql.Context, v any) (any, error) {
			shape := v.(types.GeometryValue)
			return shape.Serialize(), checkCoordinates(shape)
		}
	case class == sqltype.Bytes:
		return bytesType(), func(_ *sql.Context, v any) (any, error) { return v, nil }
	case class == sqltype.Chars:
		return s.connectionText(), func(_ *sql.Context, v any) (any, error) {
			return respellNumbers(v.(string), func(f float64) string { return string(value.AppendDouble(nil, f)) }), nil
		}
	case class == sqltype.Document:
		return types.JSON, func(_ *sql.Context, v any) (any, error) {
			document, err := jsontext.Of(v)
			if err != nil {
				return nil, err
			}
			return jsontext.Parse(respellNumbers(string(document), func(f float64) string { return string(jsontext.OfDouble(f)) }))
		}
	}
	return stock, func(ctx *sql.Context, v any) (any, error) {
		v, _, err := stock.Convert(ctx, v)
		return v, err
	}
}

var goNumber = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`-?\d[\d.]*(e[-+]?\d+)?`) })

// respellNumbers rewrites the coordinates in a text, which go-mysql-server prints as Go does.
func respellNumbers(text string, spell func(float64) string) string {
	return goNumber().ReplaceAllStringFunc(text, func(number string) string {
		f, _ := strconv.ParseFloat(number, 64)
		return spell(f)
	})
}

// shapeIn is a shape in one of some reference systems, and of one of some kinds. An empty list allows all.
func shapeIn(systems []uint32, kinds ...uint32) spatialOperand {
	return spatialOperand{types.GeometryType{}, func(v values, i int) (any, error) {
		stored := []byte(v.text(i)) // SRID(4), then WKB
		if err := checkWKB(stored[min(len(stored), 4):]); err != nil {
			return nil, err
		}
		if err := checkSystem(systems, binary.LittleEndian.Uint32(stored)); err != nil {
			return nil, err
		}
		if len(kinds) > 0 && !slices.Contains(kinds, kindOfShape(v.text(i))) {
			return nil, fmt.Errorf("this kind of shape is not supported as argument %d", i+1)
		}
		shape, _, err := types.GeometryType{}.Convert(v.ctx, stored)
		return shape, err
	}}
}

// nullUnless reads a shape of any other kind as NULL.
func nullUnless(kind uint32) spatialOperand {
	return spatialOperand{anyShape.typ, func(v values, i int) (any, error) {
		shape, err := anyShape.read(v, i)
		if err != nil || kindOfShape(v.text(i)) != kind {
			return nil, err
		}
		return shape, nil
	}}
}

func kindOfShape(stored string) uint32 { return binary.LittleEndian.Uint32([]byte(stored[5:9])) }

func checkSystem(systems []uint32, srid uint32) error {
	if len(systems) > 0 && !slices.Contains(systems, srid) {
		return fmt.Errorf("SRID %d is not supported, only %v: ST_SRID(shape, 0) gives the coordinates as they are stored", srid, systems)
	}
	return nil
}

func checkCoordinates(shape types.GeometryValue) error {
	if shape.GetSRID() != wgs84 {
		return nil
	}
	west, south, east, north := shape.BBox()
	if west <= east && (west < -180 || east > 180 || math.Max(-south, north) > 90) {
		return errors.New("a latitude or a longitude is out of range: in SRID 4326 the latitude comes first")
	}
	return nil
}

// checkWKT refuses what go-mysql-server would read as a number and MySQL would
// not, and bounds the nesting, on which go-mysql-server recurses.
func checkWKT(text string) error {
	const maxCollections = 100
	switch text = strings.ToLower(text); {
	case strings.Contains(text, "nan") || strings.Contains(text, "inf"):
		return errInvalidWKT
	case strings.Count(text, "collection") > maxCollections:
		return fmt.Errorf("a shape of over %d collections is not supported", maxCollections)
	}
	return nil
}

// checkWKB checks the counts in a shape, on which go-mysql-server allocates, before it reads them.
func checkWKB(wkb []byte) error {
	if rest, ok := skipShape(wkb, 0); !ok || len(rest) > 0 {
		return errors.New("Invalid GIS data: the value is not well-formed, little-endian WKB")
	}
	return nil
}

// skipShape walks WKB as MySQL stores it: 1 (little-endian), type(4), then a
// point, or a count(4) of points, of rings of points, or of shapes.
func skipShape(wkb []byte, depth int) (rest []byte, ok bool) {
	if len(wkb) < 9 || wkb[0] != 1 || depth > 100 {
		return nil, false
	}
	const point = 16
	skipPoints := func(list []byte) ([]byte, bool) {
		if len(list) < 4 || uint64(binary.LittleEndian.Uint32(list))*point > uint64(len(list)-4) {
			return nil, false
		}
		return list[4+int(binary.LittleEndian.Uint32(list))*point:], true
	}
	kind := binary.LittleEndian.Uint32(wkb[1:])
	switch kind {
	case types.WKBPointID:
		return wkb[min(5+point, len(wkb)):], len(wkb) >= 5+point
	case types.WKBLineID:
		return skipPoints(wkb[5:])
	}
	rest, ok = wkb[9:], true
	for n := binary.LittleEndian.Uint32(wkb[5:]); n > 0 && ok; n-- {
		if kind == types.WKBPolyID {
			rest, ok = skipPoints(rest)
		} else {
			rest, ok = skipShape(rest, depth+1)
		}
	}
	return rest, ok
}
