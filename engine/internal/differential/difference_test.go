package differential

import (
	"io"
	"testing"

	"github.com/go-mysql-org/go-mysql/mysql"
)

func TestOnlyEqualAnswersAndDeliberateErrorsPass(t *testing.T) {
	cell := func(typ, value string) answer { return answer{types: []string{typ}, rows: [][]string{{value}}} }
	failure := func(code uint16, message string) answer { return answer{err: mysql.NewError(code, message)} }
	refused := failure(mysql.ER_BAD_FIELD_ERROR, "Unknown column")
	for _, c := range []struct {
		want, got      answer
		grouped, equal bool
	}{
		{want: refused, got: refused, equal: true},
		{want: refused, got: failure(mysql.ER_INTERNAL_ERROR, "internal error: value is out of range")},
		{want: refused, got: failure(mysql.ER_UNKNOWN_ERROR, "unable to find field with index 3")},
		{want: refused, got: answer{err: io.ErrUnexpectedEOF}},
		{want: refused, got: cell("integer", "1")},
		{want: cell("integer", "1"), got: cell("decimal(0)", "1")},
		{want: cell("decimal(2)", "53"), got: cell("decimal(2)", "53.00"), equal: true},
		{want: cell("decimal(2)", "53"), got: cell("decimal(2)", "530.00")},
		{want: cell("decimal(2)", "53.00"), got: cell("decimal(2)", "53")},
		{want: cell("double", "-0"), got: cell("double", "0"), equal: true},
		{want: cell("double", "0.3"), got: cell("double", "0.30000000000000004")},
		{want: cell("double", "0.3"), got: cell("double", "0.30000000000000004"), grouped: true, equal: true},
		{want: cell("double", "0.3"), got: cell("double", "0.3000000001"), grouped: true},
		{want: cell("text", "Apple"), got: cell("text", "apple")},
		{want: cell("text", "Apple"), got: cell("text", "apple"), grouped: true, equal: true},
	} {
		if d := difference(query{grouped: c.grouped}, c.want, c.got); (d == "") != c.equal {
			t.Errorf("%v and %v: the difference is %q", c.want, c.got, d)
		}
	}
}
