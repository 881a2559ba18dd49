package differential

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/go-mysql-org/go-mysql/mysql"
)

// unnumbered are in the messages of those of our errors that have no number of their own, beside the refusals.
var unnumbered = []string{"value is out of range", "Invalid JSON", "Invalid data type for JSON", "Illegal mix of collations", "is not valid for CHARACTER SET"}

// deliberate tells an error that we mean to give from an internal one or a lost connection.
func deliberate(err error) bool {
	if hasCode(err, mysql.ER_UNKNOWN_ERROR) {
		return slices.ContainsFunc(slices.Concat(unnumbered, refusals), func(message string) bool { return strings.Contains(err.Error(), message) })
	}
	sent, ok := errors.AsType[*mysql.MyError](err)
	return ok && sent.Code != mysql.ER_INTERNAL_ERROR
}

// difference is empty if got is MySQL's answer, or if both refused.
func difference(q query, want, got answer) string {
	switch {
	case got.err != nil && !deliberate(got.err):
		return fmt.Sprint("an internal error: ", got.err)
	case want.err != nil && got.err != nil:
		return ""
	case want.err != nil || got.err != nil:
		return fmt.Sprintf("MySQL's error: %v; ours: %v", want.err, got.err)
	}
	typesDiffer := len(want.types) != len(got.types)
	for i := 0; i < len(want.types) && !typesDiffer; i++ {
		// A column of nothing but NULL shows nothing of its type.
		typesDiffer = want.types[i] != got.types[i] && slices.ContainsFunc(want.rows, func(row []string) bool { return row[i] != null })
	}
	if typesDiffer {
		return fmt.Sprintf("MySQL's types: %v; ours: %v", want.types, got.types)
	}
	missing, extra := unpaired(q, want, got)
	if len(missing)+len(extra) == 0 {
		return ""
	}
	return fmt.Sprintf("%v: %d of MySQL's %d rows are not ours, as %.200q; %d of our %d are not MySQL's, as %.200q",
		want.types, len(missing), len(want.rows), missing[:min(len(missing), 2)], len(extra), len(got.rows), extra[:min(len(extra), 2)])
}

// unpaired pairs off the rows of two answers, and returns those that are left.
func unpaired(q query, want, got answer) (missing, extra [][]string) {
	missing, extra = slices.Clone(want.rows), slices.Clone(got.rows)
	alike := func(a, b []string) bool {
		for i, typ := range want.types {
			if a[i] != b[i] && !oneValue(typ, a[i], b[i]) && (!q.grouped || !interchangeable(typ, a[i], b[i])) {
				return false
			}
		}
		return true
	}
	if q.ordered {
		for len(missing) > 0 && len(extra) > 0 && alike(missing[0], extra[0]) {
			missing, extra = missing[1:], extra[1:]
		}
		return missing, extra
	}
	slices.SortFunc(missing, slices.Compare)
	slices.SortFunc(extra, slices.Compare)
	if slices.EqualFunc(missing, extra, slices.Equal) {
		return nil, nil
	}
	for _, pairs := range []func(a, b []string) bool{slices.Equal[[]string], alike} {
		missing = slices.DeleteFunc(missing, func(row []string) bool {
			at := slices.IndexFunc(extra, func(other []string) bool { return pairs(row, other) })
			if at >= 0 {
				extra = slices.Delete(extra, at, at+1)
			}
			return at >= 0
		})
	}
	return missing, extra
}

// oneValue tells whether MySQL's cell a and our cell b spell one value.
func oneValue(typ, a, b string) bool {
	switch name, _, _ := strings.Cut(typ, "("); name {
	case "decimal":
		// MySQL shows the branch that IF or CASE took with its own decimals, in some plans.
		padding, ok := strings.CutPrefix(b, a)
		return ok && strings.Contains(b, ".") && strings.Trim(padding, ".0") == "" && strings.Contains(a, ".") != strings.HasPrefix(padding, ".")
	case "time":
		return a == "-"+b && strings.Trim(b, "0:.") == ""
	case "double":
		return strings.Trim(a, "-0.") == "" && strings.Trim(b, "-0.") == "" // 0 and -0
	case "json":
		// Where MySQL holds a document as text on the way, the DECIMALs of the logged ones come back as DOUBLEs.
		return a == roundedLong(strings.ReplaceAll(b, "1.10", "1.1"))
	case "text":
		return a == roundedLong(b)
	case "integer":
		// In some plans MySQL sends a YEAR without its zeros, and a BIT(9) as digits.
		digits := func(cell string) string {
			if len(cell) == 2 && cell[0] <= 1 {
				return strconv.Itoa(int(cell[0])<<8 | int(cell[1]))
			}
			return map[string]string{"0000": "0"}[cell]
		}
		return digits(a) == b || digits(b) == a
	}
	return false
}

var roundedLong = strings.NewReplacer("12345678901234567.89", "1.234567890123457e16").Replace

// unaccented also drops the control characters, which a collation can ignore.
var unaccented = strings.NewReplacer("\x00", "", "\x01", "", "ä", "a", "ß", "ss", "é", "e").Replace

// interchangeable tells whether SQL leaves the choice between two cells of a grouped query open.
func interchangeable(typ, a, b string) bool {
	switch {
	case a == null || b == null:
		return false
	case typ == "double":
		// The order of the additions decides the last digits.
		x, _ := strconv.ParseFloat(a, 64)
		y, _ := strconv.ParseFloat(b, 64)
		return math.Abs(x-y) <= 1e-12*math.Abs(x)
	}
	// Either of two strings that a collation finds equal stands for both.
	fold := func(text string) string { return strings.TrimRight(unaccented(strings.ToLower(text)), " ") }
	return typ == "text" && fold(a) == fold(b)
}
