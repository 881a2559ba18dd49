package vector_test

import (
	"cmp"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/binlogsql/binlogsql/internal/sqltype"
	"github.com/binlogsql/binlogsql/internal/vector"
	"github.com/cockroachdb/apd/v3"
)

var types = []sqltype.Type{
	sqltype.Int64, sqltype.Uint64, sqltype.Float64, sqltype.DecimalType(40, 2), sqltype.DateOnly, sqltype.DatetimeType(6), sqltype.Word, sqltype.LongBlob,
}

// randomValue favours values that tie, and those at the edges of each length of key.
func randomValue(random *rand.Rand, t sqltype.Type) sqltype.Value {
	word := (int64(1)<<(8*random.IntN(8)) - int64(random.IntN(3))) * int64(1-2*random.IntN(2))
	switch class := t.Class(); {
	case random.IntN(8) == 0:
		return sqltype.NullValue
	case t.Textual():
		return sqltype.TextValue(strings.Repeat([]string{"a", "A", "b", " ", "\x00"}[random.IntN(5)], random.IntN(3)*random.IntN(6)))
	case class == sqltype.Double:
		return sqltype.DoubleValue(float64(word) / 8)
	case class == sqltype.Decimal:
		return t.DecimalValue(apd.New(word, int32(4*random.IntN(3)-4)))
	case t.Kind == sqltype.KindDate:
		return sqltype.Date{Year: random.IntN(3) * 2024, Month: random.IntN(2), Day: random.IntN(2)}.Value()
	case class == sqltype.Datetime:
		return sqltype.Date{Year: random.IntN(3) * 2024, Micro: random.IntN(2)}.Value()
	case random.IntN(8) == 0:
		return sqltype.WordValue([]int64{math.MinInt64, math.MaxInt64}[random.IntN(2)])
	}
	return sqltype.WordValue(word)
}

func randomRows(random *rand.Rand, columns []sqltype.Type, count int) (*vector.Buffer, [][]sqltype.Value) {
	buffer, rows := vector.NewBuffer(columns), make([][]sqltype.Value, count)
	for i := range rows {
		for _, t := range columns {
			rows[i] = append(rows[i], randomValue(random, t))
		}
		buffer.AppendRow(rows[i])
	}
	return buffer, rows
}

func TestEncodedRowsComeBackAsTheyWere(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	var encoder vector.Encoder
	var decoder vector.Decoder
	for range 300 {
		buffer, rows := randomRows(random, types, 1+random.IntN(20))
		chosen := make([]int32, 1+random.IntN(30))
		for i := range chosen {
			chosen[i] = random.Int32N(int32(len(rows)))
		}
		batch := decoder.Decode(encoder.Append([]byte("x"), buffer.Columns, chosen)[1:])
		for column := range types {
			v := decoder.Column(column)
			for _, row := range batch.Rows {
				if got, want := v.Value(row), rows[chosen[row]][column]; got != want || batch.Size != len(chosen) {
					t.Fatalf("%s: got %v, want %v", types[column], got, want)
				}
			}
		}
	}
}

func TestKeysCompareAsTheirRowsDo(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	for range 400 {
		var key []vector.KeyColumn
		var columns []sqltype.Type
		for range 1 + random.IntN(3) {
			columns = append(columns, types[random.IntN(len(types))])
			key = append(key, vector.KeyColumn{Type: columns[len(key)], Descending: random.IntN(2) == 0})
		}
		buffer, rows := randomRows(random, columns, 25)
		keys, err := vector.NewKeyEncoder(key).Encode(buffer.Columns, len(rows), vector.All(len(rows)))
		if err != nil {
			t.Fatal(err)
		}
		for i, a := range rows {
			for j, b := range rows {
				if got, want := vector.CompareKeys(keys, int32(i), keys, int32(j)), compareRows(t, key, a, b); got != want {
					t.Fatalf("by %v, %v against %v gives %d, want %d", key, a, b, got, want)
				}
			}
		}
	}
}

func compareRows(t *testing.T, key []vector.KeyColumn, a, b []sqltype.Value) int {
	for i, column := range key {
		sign := cmp.Compare(b[i].Tag&sqltype.Missing, a[i].Tag&sqltype.Missing)
		if !a[i].IsNull() && !b[i].IsNull() {
			var err error
			if sign, err = column.Type.Order()(a[i], b[i]); err != nil {
				t.Fatal(err)
			}
		}
		if column.Descending {
			sign = -sign
		}
		if sign != 0 {
			return cmp.Compare(sign, 0)
		}
	}
	return 0
}

func TestColumnIsLoadedOnceForTheRowsThatAreLeft(t *testing.T) {
	var asked [][]int32
	batch := vector.Batch{Load: func(_ int, rows []int32) (*vector.Vector, error) {
		asked = append(asked, rows)
		return new(vector.Vector), nil
	}}
	batch.Reset(10)
	batch.Rows = batch.Rows[3:5]
	for range 2 {
		if _, err := batch.Column(1); err != nil {
			t.Fatal(err)
		}
	}
	if len(asked) != 1 || len(asked[0]) != 2 {
		t.Errorf("loaded %v, want rows 3 and 4 once", asked)
	}
}
