package expr

import (
	"fmt"
	"math"

	"github.com/binlogsql/binlogsql/internal/sqltype"
)

// measureUnit is a unit of measure, with its size in the smallest unit.
type measureUnit struct {
	name string
	size float64
}

var (
	byteUnits = []measureUnit{{"bytes", 1}, {"KiB", 1 << 10}, {"MiB", 1 << 20}, {"GiB", 1 << 30}, {"TiB", 1 << 40}, {"PiB", 1 << 50}, {"EiB", 1 << 60}}
	timeUnits = []measureUnit{{"ps", 1}, {"ns", 1e3}, {"us", 1e6}, {"ms", 1e9}, {"s", 1e12}, {"min", 60e12}, {"h", 3600e12}, {"d", 86400e12}}
)

// formatQuantity returns the builder of FORMAT_BYTES or FORMAT_PICO_TIME. An amount in the smallest unit is padded to a
// width.
func formatQuantity(scale []measureUnit, width int) builder {
	return func(s callSite) *Expr {
		return s.hexAsNumbers().perRow(s.connectionText(), func(v *rowArgs) sqltype.Value {
			amount, unit := v.double(0), scale[0]
			for _, larger := range scale {
				if math.Abs(amount) >= larger.size {
					unit = larger
				}
			}
			switch amount /= unit.size; {
			case unit == scale[0]:
				return v.built(fmt.Appendf(v.buffer(), "%*d %s", width, int(amount), unit.name))
			case math.Abs(amount) >= 100_000:
				return v.built(fmt.Appendf(v.buffer(), "%.2e %s", amount, unit.name))
			}
			return v.built(fmt.Appendf(v.buffer(), "%.2f %s", amount, unit.name))
		})
	}
}
