package main

import (
	"errors"
	"math"
	"strconv"
	"strings"
)

// byteSize is a flag's value such as 512M or 1.5GB. Units are powers of 1024, as
// in MySQL's options.
type byteSize int64

func (s *byteSize) Set(text string) error {
	number := strings.TrimSuffix(strings.TrimSuffix(strings.ToUpper(text), "IB"), "B")
	unit := 1.0
	for i, letter := range []string{"K", "M", "G", "T"} {
		if rest, found := strings.CutSuffix(number, letter); found {
			number, unit = rest, math.Pow(1024, float64(i+1))
			break
		}
	}
	count, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
	if bytes := count * unit; err == nil && bytes >= 1 && bytes < math.MaxInt64 {
		*s = byteSize(bytes)
		return nil
	}
	return errors.New("give a size such as 512M or 4G")
}

func (s *byteSize) String() string { return strconv.FormatInt(int64(*s), 10) }
func (s *byteSize) Type() string   { return "size" }
