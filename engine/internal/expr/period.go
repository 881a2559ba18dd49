package expr

import (
	"fmt"

	"github.com/binlogsql/binlogsql/internal/sqltype"
)

// periodMonths reads argument i, a period such as 202401 or 2401, as the months since the year 0.
func (s callSite) periodMonths(v *rowArgs, i int) (int, error) {
	period := v.clampedInt(i)
	year, month := period/100, period%100
	if month < 1 || month > 12 || year > 9999 {
		return 0, fmt.Errorf("Incorrect arguments to %s: %s is not a period such as 202401", s.name, v.text(i))
	}
	if year < 100 {
		year = fullYear(year)
	}
	return year*12 + month - 1, nil
}

func periodAdd(s callSite) *Expr {
	return s.hexAsNumbers().perRowOrError(sqltype.Int64, func(v *rowArgs) (sqltype.Value, error) {
		months, err := s.periodMonths(v, 0)
		if err != nil {
			return sqltype.NullValue, err
		}
		months += v.clampedInt(1)
		if months < 100*12 || months >= 10000*12 {
			return sqltype.NullValue, fmt.Errorf("the result of %s is outside the years 100 to 9999", s.name)
		}
		return sqltype.WordValue(int64(months/12*100 + months%12 + 1)), nil
	})
}

func periodDiff(s callSite) *Expr {
	return s.hexAsNumbers().perRowOrError(sqltype.Int64, func(v *rowArgs) (sqltype.Value, error) {
		later, err := s.periodMonths(v, 0)
		if err != nil {
			return sqltype.NullValue, err
		}
		earlier, err := s.periodMonths(v, 1)
		return sqltype.WordValue(int64(later - earlier)), err
	})
}
