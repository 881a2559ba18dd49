package expr

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/cockroachdb/apd/v3"

	"github.com/binlogsql/binlogsql/internal/budget"
	"github.com/binlogsql/binlogsql/internal/sqltype"
	"github.com/binlogsql/binlogsql/internal/vector"
)

// withoutLoops computes e with only the functions of one row, and with every digit of each quotient.
func withoutLoops(e *Expr) *Expr {
	if e.kernel == nil {
		return e
	}
	slow := *e
	slow.Args, slow.withDecimals = mapExprs(e.Args, withoutLoops), nil
	slow.kernel = func(args []Evaluator) Evaluator {
		evaluator := e.kernel(args)
		if c, ok := evaluator.(*callEvaluator); ok {
			c.loop = nil
		}
		return evaluator
	}
	return &slow
}

// expression is nil if it is refused.
func (s *sample) expression(depth int) *Expr {
	if depth == 0 || s.IntN(4) == 0 {
		column := oneOf(s, s.columns[:oneOf(s, 6, len(s.columns))]...)
		return oneOf(s, column.Read(), column.Read(), s.constant(column.Type))
	}
	a, b, c := s.expression(depth-1), s.expression(depth-1), s.expression(depth-1)
	if a == nil || b == nil || c == nil {
		return nil
	}
	var e *Expr
	switch small := Integer(s.Int64N(9) - 3); s.IntN(8) {
	case 0:
		e, _ = s.env.Call(oneOf(s, "round", "truncate"), a, small)
	case 1:
		e, _ = s.env.CastAs(a, CastTarget{Name: oneOf(s, "decimal", "double", "date", "datetime", "char"), Length: oneOf(s, -1, 3, 6), Scale: s.IntN(4) - 1})
	case 2:
		e, _ = s.env.DateAdd(a, small, oneOf(s, "month", "day", "hour", "second"), false)
	case 3:
		e, _ = s.env.Call("in", a, s.constant(a.Type), s.constant(a.Type), small)
	default:
		name := oneOf(s, strings.Fields(`+ - * / / % div & = < >= <=> and or not isnull abs floor ceiling coalesce if nullif least greatest
			year month day hour second microsecond date weekday datediff unix_timestamp`)...)
		f := functions()[name]
		e, _ = s.env.Call(name, []*Expr{a, b, c}[:f.fewest+s.IntN(min(f.most, 3)-f.fewest+1)]...)
	}
	return e
}

func TestABatchGivesWhatEachOfItsRowsGivesAlone(t *testing.T) {
	s := newSample(t, 1, "Europe/Paris", 60)
	batch := s.rows.Batch()
	for range 4000 {
		e := s.expression(2)
		if e == nil {
			continue
		}
		if s.IntN(2) == 0 {
			e = Rounded(e)
		}
		slow, fast := withoutLoops(e).Compile(s.places), e.Compile(s.places)
		want := map[int32]sqltype.Value{}
		var rows []int32
		for row := int32(0); int(row) < batch.Size; row += 1 + s.Int32N(2) {
			v, err := slow.Eval(batch, []int32{row})
			if err == nil {
				rows, want[row] = append(rows, row), v.Value(row).Clone()
			} else if _, fastErr := fast.Eval(batch, []int32{row}); fastErr == nil {
				t.Fatalf("%s: row %d did not fail with %v", e, row, err)
			}
		}
		got, err := fast.Eval(batch, rows)
		if err != nil {
			t.Fatalf("%s: %v", e, err)
		}
		for _, row := range rows {
			if v := got.Value(row); v != want[row] || v.Tag&^got.Tagged != 0 || v.IsNull() && !e.Nullable {
				t.Fatalf("%s of type %s, nullable %v: row %d is %#v, want %#v", e, e.Type, e.Nullable, row, v, want[row])
			}
		}
	}
}

func TestAVolatileOperandIsEvaluatedOnceForEachRow(t *testing.T) {
	s := newSample(t, 1, "UTC", 50)
	one, two := Integer(1), Integer(2)
	for name, operands := range map[string]func(*Expr) []*Expr{
		"between":     func(e *Expr) []*Expr { return []*Expr{e, one, two} },
		"nullif":      func(e *Expr) []*Expr { return []*Expr{e, two} },
		"simple case": func(e *Expr) []*Expr { return []*Expr{e, two, one, one, two, null()} },
		"in":          func(e *Expr) []*Expr { return []*Expr{e, two, s.column("f"), s.column("money")} },
		"<":           func(e *Expr) []*Expr { return []*Expr{Row(one, one), Row(e, two)} },
	} {
		calls := 0
		counter := s.env.site("counter").volatile().perRow(sqltype.Int64, func(*rowArgs) sqltype.Value {
			calls++
			return one.Value
		})
		e, err := s.env.Call(name, operands(counter)...)
		if err == nil {
			_, err = s.env.Folded(e).Compile(s.places).Eval(s.rows.Batch(), vector.All(50))
		}
		if err != nil || calls != 50 {
			t.Errorf("%s: %d calls for 50 rows: %v", name, calls, err)
		}
	}
}

func TestABranchIsEvaluatedOnlyForItsRows(t *testing.T) {
	s := newSample(t, 1, "UTC", 200)
	for text, fails := range map[string]bool{
		"(- u 1)": true, "(if (> u 0) (- u 1) 0)": false, "(and (> u 0) (- u 1))": false, "(or (= u 0) (- u 1))": false, "(coalesce u (- u 1))": false,
	} {
		if _, err := s.parse(t, text).Compile(s.places).Eval(s.rows.Batch(), vector.All(200)); (err != nil) != fails {
			t.Errorf("%s: got %v", text, err)
		}
	}
}

func TestLongResultsCountAgainstTheBudget(t *testing.T) {
	s := newSample(t, 1, "UTC", 200)
	ctx, release := budget.New(16 << 20).Begin(t.Context())
	defer release()
	s.env.Context = ctx
	e, err := s.env.CastAs(s.column("big"), CastTarget{Name: "binary", Length: 1 << 20, Scale: -1})
	if err != nil || !e.Amplifies {
		t.Fatalf("got %v, %v", e, err)
	}
	evaluator := e.Compile(s.places)
	for row := range int32(200) {
		if _, err := evaluator.Eval(s.rows.Batch(), []int32{row}); err != nil {
			t.Fatal(err)
		}
	}
	if _, err = evaluator.Eval(s.rows.Batch(), vector.All(200)); !errors.As(err, new(*budget.ExceededError)) {
		t.Errorf("got %v", err)
	}
}

func TestAFunctionStopsWithinABatchWhenItsContextEnds(t *testing.T) {
	s := newSample(t, 1, "UTC", 200)
	ctx, cancel := context.WithCancel(t.Context())
	s.env.Context = ctx
	e := s.env.site("kill").volatile().perRow(sqltype.Int64, func(*rowArgs) sqltype.Value {
		cancel()
		return sqltype.NullValue
	})
	if _, err := e.Compile(nil).Eval(s.rows.Batch(), vector.All(200)); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestArithmeticIn128BitsAgreesWithBigNumbers(t *testing.T) {
	s := newSample(t, 1, "UTC", 0)
	number := func() (wide, *apd.Decimal) {
		w := wide{sqltype.Wide{High: oneOf(s, 0, uint64(s.word())), Low: uint64(s.word()), Negative: s.IntN(2) == 0}, s.IntN(24), true}
		v, _ := w.Value(nil, w.scale)
		return w, sqltype.DecimalType(35, w.scale).Decimal(v)
	}
	compared := 0
	for range 20000 {
		a, x := number()
		b, y := number()
		op := oneOf(s, &addition, &subtraction, &multiplication, &division)
		typ, want := withHeldScale(sqltype.DecimalType(65, 0), op.held(a.scale, b.scale)), new(apd.Decimal)
		if op.wides(&a, &b, typ.HeldScale()); !a.ok {
			continue
		}
		op.decimals(want, x, y, typ.HeldScale())
		typ.Spare = uint8(s.IntN(int(typ.Spare) + 1))
		mode := oneOf(s, apd.RoundHalfUp, apd.RoundDown, apd.RoundFloor, apd.RoundCeiling)
		a.roundTo(typ.HeldScale(), mode)
		if got, _ := a.Value(nil, a.scale); got != typ.DecimalValue(sqltype.Round(want, a.scale, mode)) {
			t.Fatalf("%s and %s: got %s, want %s", x, y, typ.Decimal(got), want)
		}
		compared++
	}
	if compared < 5000 {
		t.Errorf("only %d results fitted", compared)
	}
}

func TestDaysAndClocksAgreeWithPackageTime(t *testing.T) {
	s := newSample(t, 1, "Europe/Paris", 0)
	var clock wallClock
	for range 20000 {
		at := oneOf(s, s.instant(), time.UnixMicro(s.Int64N((lastDayNumber-firstDay)*day)+(firstDay-epochDay)*day).UTC())
		date := sqltype.DateOfTime(at)
		moved, ok := shiftDate(sqltype.Date{Year: 1970, Month: 1, Day: 1}, interval{micros: at.UnixMicro()})
		if !ok || moved != date || weekday(date) != at.Weekday() {
			t.Fatalf("%s: got %s, a %s", at, moved, weekday(date))
		}
		if got, want := sqltype.DateOfWord(clock.word(at.UnixMicro(), s.env.Zone)), sqltype.DateOfTime(at.In(s.env.Zone)); got != want {
			t.Fatalf("%s: got %s, want %s", at, got, want)
		}
	}
}

// everyday are common expressions, over everydaySample.
var everyday = []string{
	"(> money 10)", "(= i big)", "(< f 2.5)", "(= s 'paid')", "(= e 'paid')", "(in i 1 2 3)", "(in i 1 2 3 4 5 6 7 8)", "(in s 'a' 'paid')",
	"(> ts '2024-01-31_10:00:00')", "(and (> i 5) (< money 100))", "(isnull i)", "(+ i 1)", "(- money i)", "(* money 1.19)", "(/ money i)",
	"(% i 10)", "(round (* (/ money 1.19) 100) 2)", "(> (/ money 1.19) 50)", "(round (* (/ money (+ money 100)) 100) 2)", "(round (/ money money) 2)", "(* f money)", "(+ s 1)", "(coalesce i big)", "(if (> i 500) money 0)", "(if (> i 500) 'high' s)",
	"(month d)", "(hour ts)", "(date ts)", "(weekday ts)", "(date_format ts '%Y-%m-%d_%H:00')", "(adddate dt 1)", "(datediff dt ts)",
	"(unix_timestamp ts)", "(floor (/ i 10))", "(abs money)", "(floor (abs (/ money 0.25)))", "(greatest i big)", "(from_unixtime i)", "(sqrt i)", "(convert_tz dt 'UTC' '+02:00')",
}

// sampleRows is a batch of the usual size, also under stress.
const sampleRows = 1024

// everydaySample has a batch of rows without extreme values.
func everydaySample(t testing.TB) *sample {
	s := newSample(t, 1, "Europe/Paris", sampleRows)
	start := time.Date(2024, 1, 31, 9, 0, 0, 0, time.UTC)
	for place, column := range s.columns {
		v := s.rows.Columns[place]
		v.Reset(sampleRows, v.Textual)
		for row := range int32(sampleRows) {
			value := sqltype.WordValue(1 + s.Int64N(1000))
			switch column.Type.Class() {
			case sqltype.Datetime:
				value.Word = s.env.dateWordAs(column.Type, sqltype.DateOfTime(start.Add(time.Duration(row)*time.Second)))
			case sqltype.Double:
				value = sqltype.DoubleValue(s.Float64() * 5)
			case sqltype.Enum:
				value.Word %= 4
			case sqltype.Chars:
				value = sqltype.TextValue(sqltype.DecimalType(4, 2).Format(value, nil))
			}
			v.Set(row, value)
		}
	}
	return s
}

func TestEverydayExpressionsDoNotAllocateForEachRow(t *testing.T) {
	everydaySample(t).checkAllocations(t, everyday)
}

func (s *sample) checkAllocations(t *testing.T, calls []string) {
	batch := s.rows.Batch()
	for _, text := range calls {
		evaluator := s.parse(t, text).Compile(s.places)
		allocations := testing.AllocsPerRun(2, func() {
			if _, err := evaluator.Eval(batch, batch.Rows); err != nil {
				t.Fatal(err)
			}
		})
		if allocations > 10 {
			t.Errorf("%s: %v allocations for a batch", text, allocations)
		}
	}
}

func BenchmarkEveryday(b *testing.B) {
	everydaySample(b).benchmark(b, everyday)
}

func (s *sample) benchmark(b *testing.B, calls []string) {
	batch := s.rows.Batch()
	for _, text := range calls {
		evaluator := s.parse(b, text).Compile(s.places)
		b.Run(text, func(b *testing.B) {
			for b.Loop() {
				if _, err := evaluator.Eval(batch, batch.Rows); err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*batch.Size), "ns/row")
		})
	}
}
