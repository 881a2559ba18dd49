package expr

import (
	"slices"
	"strings"

	"github.com/go-mysql-org/go-mysql/mysql"

	"github.com/binlogsql/binlogsql/internal/sqltype"
)

// dateMakers are the functions that obey the SQL modes NO_ZERO_DATE and NO_ZERO_IN_DATE.
var dateMakers = []string{"cast_as_date", "cast_as_datetime", "date", "timestamp", "str_to_date"}

// withoutZeroDates wraps a call of one of dateMakers, so that a date which the session's SQL mode forbids becomes NULL.
func (s callSite) withoutZeroDates(made *Expr) *Expr {
	noZero, noZeroPart := s.env.NoZeroDate, s.env.NoZeroInDate
	name, _, _ := strings.Cut(s.name, "(")
	if !noZero && !noZeroPart || !slices.Contains(dateMakers, name) || made.Type.Class() != sqltype.Datetime {
		return made
	}
	allowed := func(word int64) (int64, bool) {
		date := sqltype.DateOfWord(word)
		if midnight(date) == (sqltype.Date{}) {
			return word, !noZero
		}
		return word, !noZeroPart || hasDay(date)
	}
	return s.conversion("allowed", made).withLoop(mapWords(allowed)).perRow(made.Type, func(v *rowArgs) sqltype.Value {
		word, ok := allowed(v.at(0).Word)
		if !ok {
			v.warn(mysql.ER_TRUNCATED_WRONG_VALUE, "Incorrect datetime value: %q: sql_mode forbids it", v.text(0))
		}
		return wordOrNull(word, ok)
	})
}
