package exact

import (
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/go-mysql-org/go-mysql/mysql"

	"github.com/binlogsql/binlogsql/internal/sqltype"
)

// dateMakers are the functions that heed the SQL modes NO_ZERO_DATE and NO_ZERO_IN_DATE.
var dateMakers = []string{"cast_as_date", "cast_as_datetime", "date", "timestamp", "str_to_date"}

const noZeroDate = "NO_ZERO_DATE"

func inMode(ctx *sql.Context, name string) bool {
	mode := sql.LoadSqlMode(ctx)
	return mode.ModeEnabled(name) || mode.ModeEnabled(sql.Traditional)
}

// forbiddenZeroText tells '0000-00-00' under NO_ZERO_DATE, which no function then reads as a date.
func forbiddenZeroText(ctx *sql.Context, from sql.Type, date sqltype.Date) bool {
	return date == sqltype.Date{} && sqltype.ClassOf(from) != sqltype.Datetime && inMode(ctx, noZeroDate)
}

// withoutZeroDates makes the result of one of dateMakers NULL where the session's SQL mode forbids it.
func (s site) withoutZeroDates(made sql.Expression) sql.Expression {
	name, _, _ := strings.Cut(s.name, "(")
	if !slices.Contains(dateMakers, name) || sqltype.ClassOf(made.Type(s.ctx)) != sqltype.Datetime {
		return made
	}
	noZero, noZeroPart := inMode(s.ctx, noZeroDate), inMode(s.ctx, sql.NoZeroInDate)
	if !noZero && !noZeroPart {
		return made
	}
	return s.with("", made).pure(made.Type(s.ctx), func(v values) any {
		date, _ := sqltype.DateOf(v.at(0))
		zero := date.Year == 0 && date.Month == 0 && date.Day == 0
		if zero && noZero || !zero && noZeroPart && (date.Month == 0 || date.Day == 0) {
			v.ctx.Warn(mysql.ER_TRUNCATED_WRONG_VALUE, "Incorrect datetime value: %q: sql_mode forbids it", v.text(0))
			return nil
		}
		return v.at(0)
	})
}
