package exact

import (
	"encoding/binary"
	"errors"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"
	"github.com/dolthub/vitess/go/sqltypes"

	"github.com/binlogsql/binlogsql/tables/jsontext"
	"github.com/binlogsql/binlogsql/tables/sqltype"
)

// stockArgument prepares an argument for a function that is left to the engine,
// which would print numbers, times, labels and JSON in its own way.
func stockArgument(function string, place int) func(site) sql.Expression {
	return func(s site) sql.Expression {
		arg, class := s.args[0], s.class(0)
		switch function {
		case "json_set", "json_insert", "json_replace", "json_array_append", "json_array_insert":
			if place > 0 && place%2 == 0 {
				return s.as(arg, types.JSON)
			}
			fallthrough
		case "json_remove", "json_depth":
			if place == 0 {
				return s.with(function, arg).documents(0).args[0]
			}
		case "sin", "cos", "tan", "cot", "asin", "acos", "atan", "atan2", "degrees", "radians":
			return s.as(arg, types.Float64)
		case "md5", "sha", "sha1", "sha2", "to_base64", "ascii", "bit_length", "compress":
			if place == 0 {
				return s.as(arg, types.LongBlob)
			}
		case "rand":
			return s.refuse("RAND with a seed is not supported: for a repeatable sample, use CRC32(key) %% 100 < 10")
		case "isnull", "sleep", "bin", "oct":
			return arg
		}
		switch _, computed := s.typ(0).(rankedText); {
		case s.typ(0).Type() == sqltypes.Geometry && strings.HasPrefix(function, "st_"):
			return s.with("", arg).checked(s.typ(0), func(v values) (any, error) { return toGeometry(v.ctx, v.at(0)) })
		case computed || class >= sqltype.Enum && class != sqltype.Document || class == sqltype.Document && !strings.Contains(function, "json") && !strings.Contains(function, "vec"),
			class == sqltype.Double && !strings.HasPrefix(function, "st_") && function != "point":
			return s.as(arg, s.collation(arg).textType().(rankedText).StringType)
		}
		return arg
	}
}

// toGeometry checks the counts in a logged shape, on which the engine allocates, before it reads them.
func toGeometry(ctx *sql.Context, v any) (any, error) {
	if shape, ok := v.([]byte); ok {
		if rest, ok := skipShape(shape[min(len(shape), 4):], 0); !ok || len(rest) > 0 {
			return nil, errors.New("Invalid GIS data: the value is not well-formed WKB")
		}
	}
	shape, _, err := types.GeometryType{}.Convert(ctx, v)
	return shape, err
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

// stockName is the name of the call around one of the engine's functions, which prints as that function.
const stockName = "a function"

// stockResult gives the result of one of the engine's functions MySQL's collation, or makes it JSON text.
func stockResult(function string) func(site) sql.Expression {
	return func(s site) sql.Expression {
		inner := s.args[0]
		s = s.with(stockName, inner)
		switch {
		case s.class(0) == sqltype.Document:
			return s.checked(types.JSON, func(v values) (any, error) { return jsontext.Of(v.at(0)) })
		case s.class(0) != sqltype.Chars:
			return inner
		}
		c := collated{s.connection(), coercible}
		if function == "elt" || function == "quote" || function == "soundex" {
			c = s.collation(inner.Children()...)
		}
		return s.str(c, firstText)
	}
}
