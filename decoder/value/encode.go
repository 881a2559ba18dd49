package value

import (
	"fmt"
	"math/big"
	"slices"
	"strings"
)

// AppendExact appends the cell of an integer or a DECIMAL. It fails for a number that the column cannot hold.
func (c *Column) AppendExact(dst []byte, number *big.Rat) ([]byte, error) {
	scaled := new(big.Rat).Mul(number, new(big.Rat).SetInt(new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(c.Scale)), nil)))
	cell, fits := c.integerCell(scaled.Num())
	if c.Type == Decimal {
		cell, fits = c.decimalCell(scaled.Num())
	}
	if !fits || !scaled.IsInt() || number.Sign() < 0 && c.Sign == Unsigned {
		return dst, fmt.Errorf("%s is out of range for the column %s", number.FloatString(int(c.Scale)), c.Name)
	}
	return append(dst, cell...), nil
}

func (c *Column) integerCell(n *big.Int) (cell []byte, fits bool) {
	size, _ := c.Storage()
	limit := new(big.Int).Lsh(big.NewInt(1), uint(8*size))
	cell = new(big.Int).Mod(n, limit).FillBytes(make([]byte, size))
	slices.Reverse(cell)
	if c.Sign == Unsigned {
		return cell, n.Cmp(limit) < 0
	}
	return cell, size <= 8 && n.IsInt64() && signExtend(cell) == n.Int64()
}

func (c *Column) decimalCell(unscaled *big.Int) (cell []byte, fits bool) {
	text := new(big.Int).Abs(unscaled).String()
	if len(text) > int(c.Precision) {
		return nil, false
	}
	text = strings.Repeat("0", int(c.Precision)-len(text)) + text
	for whole := int(c.Precision - c.Scale); text != ""; {
		count := min(9, len(text))
		if whole > 0 {
			count = leadingDigits(whole)
		}
		group, _ := new(big.Int).SetString(text[:count], 10)
		cell, text, whole = append(cell, group.FillBytes(make([]byte, groupBytes[count]))...), text[count:], whole-count
	}
	for i := 0; i < len(cell) && unscaled.Sign() < 0; i++ {
		cell[i] ^= 0xFF
	}
	cell[0] ^= 0x80
	return cell, true
}
