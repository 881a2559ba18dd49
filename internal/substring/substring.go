// Package substring finds one string in another in linear time, and can be interrupted.
// strings.Index is neither for a long needle that almost matches in many places.
package substring

import (
	"strings"

	"github.com/binlogsql/binlogsql/internal/interrupt"
)

// Short is the longest needle that may be compared anew at each place.
const Short = 64

// window is how much text is searched between two checks.
const window = 1 << 16

// Finder looks for one needle.
type Finder struct {
	needle string
	// borders is the table of Knuth, Morris and Pratt: for each prefix of a long needle, the length
	// of the longest other prefix that it ends in. That of "abab" is 0 0 1 2.
	borders []int32
}

// For returns a Finder, which keeps the needle.
func For(needle string) Finder { return Finder{needle: needle} }

// Index is strings.Index. It is -1 once the check has stopped it.
func (f *Finder) Index(check *interrupt.Check, text string) int {
	if len(f.needle) > Short {
		return f.indexLong(check, text)
	}
	for start := 0; ; start += window {
		end := min(start+window+len(f.needle), len(text))
		if at := strings.Index(text[start:end], f.needle); at >= 0 {
			return start + at
		}
		if end == len(text) || check.Stopped(window) {
			return -1
		}
	}
}

func (f *Finder) indexLong(check *interrupt.Check, text string) int {
	if len(text) < len(f.needle) {
		return -1
	}
	if f.borders == nil {
		borders := make([]int32, len(f.needle))
		for i := 1; i < len(f.needle); i++ {
			if borders[i] = extend(f.needle, borders, borders[i-1], f.needle[i]); check.Stopped(1) {
				return -1
			}
		}
		f.borders = borders
	}
	matched := int32(0)
	for i := 0; i < len(text) && !check.Stopped(1); i++ {
		if matched = extend(f.needle, f.borders, matched, text[i]); int(matched) == len(f.needle) {
			return i + 1 - len(f.needle)
		}
	}
	return -1
}

// extend tells how much of the needle matches after one more byte.
func extend(needle string, borders []int32, matched int32, next byte) int32 {
	for needle[matched] != next {
		if matched == 0 {
			return 0
		}
		matched = borders[matched-1]
	}
	return matched + 1
}
