package expr

import (
	"slices"
	"strings"

	"github.com/go-mysql-org/go-mysql/mysql"

	"github.com/binlogsql/binlogsql/internal/sqltype"
)

// dateMakers are the functions that heed the SQL modes NO_ZERO_DATE and NO_ZERO_IN_DATE.
var dateMakers = []string{"cast_as_date", "cast_as_datetime", "date", "timestamp", "str_to_date"}

// withoutZeroDates makes the result of one of dateMakers NULL where the session's SQL mode forbids it.
func (s site) withoutZeroDates(made *Expr) *Expr {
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
	return s.conversion("allowed", made).withLoop(mapWords(allowed)).pure(made.Type, func(v *values) sqltype.Value {
		word, ok := allowed(v.at(0).Word)
		if !ok {
			v.warn(mysql.ER_TRUNCATED_WRONG_VALUE, "Incorrect datetime value: %q: sql_mode forbids it", v.text(0))
		}
		return wordOrNull(word, ok)
	})
}
