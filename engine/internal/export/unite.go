package export

import (
	"cmp"
	"context"
	"math/bits"
	"slices"
	"strings"

	"github.com/parquet-go/parquet-go"

	"github.com/binlogsql/binlogsql/engine/internal/export/columnar"
	"github.com/binlogsql/binlogsql/internal/scan"
	"github.com/binlogsql/binlogsql/internal/sqltype"
)

// Readers take a folder's columns from one of its files: they drop the columns that only others have, or fail.
// So all the files of a table have the same fields, and are rewritten when a later definition needs more.

// holdsAll tells whether fields have room for every value of the columns.
func holdsAll(fields []columnar.Field, columns []scan.Column) bool {
	return !slices.ContainsFunc(columns, func(c scan.Column) bool {
		i := columnar.Index(fields, c.Name)
		return i < 0 || !holds(fields[i], c.Type)
	})
}

func holds(f columnar.Field, t sqltype.Type) bool {
	return fieldOf(f.Name, t) == f || fieldOf(f.Name, sqltype.Widen(typeOf(f), t)) == f
}

// unite returns fields that hold all that some files have, and the values of the later columns too.
// They are in the order in which they first appear.
func (r root) unite(ctx context.Context, files []string, later []scan.Column) (fields []columnar.Field, _ error) {
	// first finds a field by its name in any case, and adds it if it is new.
	places := map[string]int{}
	first := func(f columnar.Field) columnar.Field {
		key := strings.ToLower(f.Name)
		if _, found := places[key]; !found {
			places[key], fields = len(fields), append(fields, f)
		}
		return fields[places[key]]
	}
	// widened has the pairs whose types differ, with a type for their values so far. That is the type of NULL at first.
	widened := map[string]sqltype.Type{}
	err := r.readEach(ctx, files, func(stored *columnar.Stored) error {
		for _, f := range stored.Fields {
			if known := first(f); f.Type != known.Type || f.Scale != known.Scale {
				widened[pairOf(f.Name)] = sqltype.Type{}
			}
		}
		return nil
	})
	for _, c := range later {
		known := first(fieldOf(c.Name, c.Type))
		if _, differs := widened[pairOf(c.Name)]; differs || !holds(known, c.Type) {
			widened[pairOf(c.Name)] = c.Type
		}
	}
	if err != nil || len(widened) == 0 {
		return fields, err
	}
	err = r.readEach(ctx, files, func(stored *columnar.Stored) error { return widenFor(stored, widened) })
	for i, f := range fields {
		if t, differs := widened[pairOf(f.Name)]; differs {
			fields[i] = fieldOf(f.Name, t)
		}
	}
	return fields, err
}

// pairOf is the same for the old_ and the new_ field of a column, which have one type.
func pairOf(name string) string {
	if column, isOld := strings.CutPrefix(name, "old_"); isOld {
		name = "new_" + column
	}
	return strings.ToLower(name)
}

// widenFor makes the types hold a file's values too.
func widenFor(stored *columnar.Stored, types map[string]sqltype.Type) error {
	for column, f := range stored.Fields {
		other, wanted := types[pairOf(f.Name)]
		if !wanted {
			continue
		}
		t, err := measure(stored, column)
		if err != nil {
			return err
		}
		if other.Kind != sqltype.KindNull {
			t = sqltype.Widen(t, other)
		}
		types[pairOf(f.Name)] = t
	}
	return nil
}

// measure returns a type for a stored column that is about as narrow as its values. A field has more digits than
// most columns do: going by those, DECIMAL(20,2) and DECIMAL(22,4) would unite to 40 digits, and so to text.
func measure(stored *columnar.Stored, column int) (sqltype.Type, error) {
	f := stored.Fields[column]
	t := typeOf(f)
	if t.Class() != sqltype.Signed && t.Class() != sqltype.Decimal {
		return t, nil
	}
	var least, most sqltype.Value
	compare := t.Order()
	err := stored.Each(column, func(stored parquet.Value) error {
		if stored.IsNull() {
			return nil
		}
		v := valueOf(f, t, stored)
		toLeast, leastErr := compare(v, least)
		toMost, mostErr := compare(v, most)
		if toLeast < 0 {
			least = v
		} else if toMost > 0 {
			most = v
		}
		return cmp.Or(leastErr, mostErr)
	})
	if f.Type == columnar.Int {
		return integerType(least.Word, most.Word), err
	}
	digits := int(max(t.Decimal(least).NumDigits(), t.Decimal(most).NumDigits()))
	if f.Type == columnar.WideDecimal {
		digits = max(digits, columnar.DecimalDigits+1)
	}
	return sqltype.DecimalType(max(digits-f.Scale, 0), f.Scale), err
}

// integerType is the narrowest that holds a range which includes 0.
func integerType(least, most int64) sqltype.Type {
	needed := bits.Len64(uint64(most))
	if least < 0 {
		needed = bits.Len64(uint64(most|^least)) + 1
	}
	kind := sqltype.KindBigInt
	if size := (max(needed, 1) + 7) / 8; size <= 4 {
		kind = sqltype.KindTinyInt + sqltype.Kind(size-1)
	}
	return sqltype.Type{Kind: kind, Unsigned: least == 0}
}
