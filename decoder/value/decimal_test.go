package value

import (
	"math/big"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
)

// The text of DECIMALs is checked against real servers; their numbers, here, against that text.
func TestADecimalsNumbersAreThoseOfItsText(t *testing.T) {
	random, valid := rand.New(rand.NewPCG(7, 8)), 0
	for range 100_000 {
		c := Column{Type: Decimal, Precision: uint8(1 + random.IntN(22))}
		c.Scale = uint8(random.IntN(int(c.Precision) + 1))
		cell := make([]byte, decimalSize(int(c.Precision), int(c.Scale)))
		invert := byte(-random.IntN(2))
		for i := range cell {
			cell[i] = byte(random.IntN(1<<random.IntN(9))) ^ invert
		}
		cell[0] ^= 0x80
		text, err := c.AppendText(nil, cell, nil)
		fixed, fits := c.Fixed(cell)
		want, _ := new(big.Int).SetString(strings.Replace(string(text), ".", "", 1), 10)
		if fits != (err == nil && want.IsInt64()) || fits && fixed != want.Int64() {
			t.Fatalf("DECIMAL(%d,%d) %x is %s (%v), but Fixed gives %d, %v", c.Precision, c.Scale, cell, text, err, fixed, fits)
		}
		if double, known := c.Double(cell); known {
			if parsed, _ := strconv.ParseFloat(string(text), 64); double != parsed {
				t.Fatalf("%s is %v as a DOUBLE, not %v", text, parsed, double)
			}
			valid++
		}
	}
	if valid < 10_000 {
		t.Errorf("only %d cells were numbers", valid)
	}
}
