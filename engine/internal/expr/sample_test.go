package expr

import (
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/cockroachdb/apd/v3"

	"github.com/binlogsql/binlogsql/internal/sqltype"
	"github.com/binlogsql/binlogsql/internal/vector"
)

// sample is a batch of random rows with a column of each type, and makes random expressions over it.
type sample struct {
	*rand.Rand
	env     *Env
	columns []*Column
	places  map[*Column]int
	rows    *vector.Buffer
}

var sampleColumns = []Column{
	{Name: "i", Type: sqltype.Int32}, {Name: "big", Type: sqltype.Int64}, {Name: "u", Type: sqltype.Uint64},
	{Name: "money", Type: sqltype.DecimalType(10, 2)}, {Name: "wide", Type: sqltype.DecimalType(30, 10)}, {Name: "f", Type: sqltype.Float64},
	{Name: "d", Type: sqltype.DateOnly}, {Name: "dt", Type: sqltype.DatetimeType(0)}, {Name: "dt3", Type: sqltype.DatetimeType(3)},
	{Name: "ts", Type: sqltype.TimestampType(0)}, {Name: "ts6", Type: sqltype.TimestampType(6)}, {Name: "tm", Type: sqltype.TimeType(0)},
	{Name: "s", Type: sqltype.Word}, {Name: "e", Type: sqltype.DefaultCollation.LabelledType(sqltype.KindEnum, []string{"paid", "new", "12"})},
}

func newSample(t testing.TB, seed uint64, zone string, rows int) *sample {
	s := &sample{Rand: rand.New(rand.NewPCG(seed, 0)), env: NewEnv(t.Context()), places: map[*Column]int{}}
	var err error
	if s.env.Zone, err = sqltype.ParseZone(zone); err != nil {
		t.Fatal(err)
	}
	var types []sqltype.Type
	for i, column := range sampleColumns {
		column.Nullable = true
		s.columns, s.places[&column], types = append(s.columns, &column), i, append(types, column.Type)
	}
	s.rows = vector.NewBuffer(types)
	for range rows {
		row := make([]sqltype.Value, len(types))
		for i, t := range types {
			row[i] = s.value(t)
		}
		s.rows.AppendRow(row)
	}
	return s
}

func oneOf[T any](s *sample, choices ...T) T { return choices[s.IntN(len(choices))] }

// word is often small, and often near a limit.
func (s *sample) word() int64 {
	return oneOf(s, 0, 0, 0, 50, math.MaxInt64, math.MinInt64, 1<<62, 1<<53, int64(s.Uint64())>>s.IntN(64)) + s.Int64N(7) - 3
}

// instant is often near a change of the clocks in Paris.
func (s *sample) instant() time.Time {
	near := oneOf(s, time.Date(2024, 10, 27, 1, 0, 0, 0, time.UTC), time.Date(2024, 3, 31, 1, 0, 0, 0, time.UTC), time.Date(2024, 1, 31, 0, 0, 0, 0, time.UTC))
	return near.Add(time.Duration(s.IntN(9)-4)*oneOf(s, 30*time.Minute, 24*time.Hour) + oneOf(s, 0, 0, time.Second/2))
}

func (s *sample) value(t sqltype.Type) sqltype.Value {
	switch {
	case s.IntN(10) == 0:
		return sqltype.NullValue
	case t == sqltype.Int32:
		return sqltype.WordValue(int64(int32(s.word())))
	case t.Kind == sqltype.KindDecimal && t.Precision < 18:
		return sqltype.WordValue(s.word() % powersOfTen[t.Precision])
	case t.Kind == sqltype.KindDecimal:
		return t.DecimalValue(apd.New(s.word(), -int32(oneOf(s, 0, t.Scale))))
	case t.Kind == sqltype.KindDouble:
		return sqltype.DoubleValue(float64(s.word()) / oneOf(s, 1.0, 2, 100))
	case t.Class() == sqltype.Datetime && s.IntN(10) == 0:
		return sqltype.Value{}
	case t.Kind == sqltype.KindTimestamp:
		return sqltype.WordValue(s.instant().Truncate(time.Duration(powersOfTen[9-t.Scale])).UnixMicro())
	case t.Class() == sqltype.Datetime:
		return sqltype.WordValue(s.env.dateWordAs(t, sqltype.DateOfTime(s.instant().In(s.env.Zone))))
	case t.Kind == sqltype.KindTime:
		return sqltype.WordValue(s.word() % 3_000_000 * second)
	case t.Kind == sqltype.KindEnum:
		return sqltype.WordValue(s.Int64N(4))
	case t.Textual():
		return sqltype.TextValue(oneOf(s, "", "paid", "NEW", "12", "-1.50", "2024-10-27 02:30:00", "2024-01-31"))
	}
	return sqltype.WordValue(s.word())
}

func (s *sample) column(name string) *Expr {
	for _, column := range s.columns {
		if column.Name == name {
			return column.Read()
		}
	}
	panic(name)
}

// constant has a type that is often, but not always, comparable with t without loss.
func (s *sample) constant(t sqltype.Type) *Expr {
	switch {
	case t.Class() == sqltype.Datetime:
		t = oneOf(s, t, sqltype.DatetimeType(6), sqltype.DateOnly)
	case t.Class().Numeric():
		t = s.columns[s.IntN(6)].Type
	case t.Kind == sqltype.KindEnum:
		t = sqltype.Word
	}
	return Constant(t, s.value(t))
}

// parse binds a call in prefix form, such as (+ money (* i 1.5)). A string is in single quotes, and has _ for a space.
func (s *sample) parse(t testing.TB, text string) *Expr {
	tokens := strings.Fields(strings.NewReplacer("(", " ( ", ")", " ) ").Replace(text))
	var next func() *Expr
	next = func() (e *Expr) {
		var err error
		token := tokens[0]
		switch tokens = tokens[1:]; {
		case token == "(":
			name, args := tokens[0], []*Expr(nil)
			for tokens = tokens[1:]; tokens[0] != ")"; {
				args = append(args, next())
			}
			tokens = tokens[1:]
			if name == "row" {
				return Row(args...)
			}
			e, err = s.env.Call(name, args...)
		case token == "NULL":
			return null()
		case token[0] == '\'':
			return s.env.TextLiteral(strings.ReplaceAll(strings.Trim(token, "'"), "_", " "))
		case token[0] >= 'a':
			return s.column(token)
		default:
			e, err = NumberLiteral(token)
		}
		if err != nil {
			t.Fatalf("%s: %v", text, err)
		}
		return e
	}
	return next()
}

// condition compares columns with constants. It is nil if the comparison is refused.
func (s *sample) condition(depth int, columns []*Column) *Expr {
	subject := oneOf(s, columns...).Read()
	name, args := oneOf(s, "=", "<", "<=", ">", ">=", "<=>", "<>", "in", "between", "is null"), []*Expr{subject, s.constant(subject.Type)}
	switch {
	case depth > 0 && s.IntN(3) > 0:
		name, args = oneOf(s, "and", "or", "not", "is true", "is false"), []*Expr{s.condition(depth-1, columns), s.condition(depth-1, columns)}
		if args[0] == nil || args[1] == nil {
			return nil
		}
	case name == "in" || name == "between":
		args = append(args, s.constant(subject.Type))
	case name != "is null" && s.IntN(4) == 0:
		args[0], args[1] = args[1], args[0]
	}
	e, _ := s.env.Call(name, args[:min(len(args), functions()[name].most)]...)
	return e
}
