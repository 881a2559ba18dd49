// Package nearest finds the name that a mistyped word was meant to be.
package nearest

import (
	"slices"
	"strings"
)

// longest is the longest word, in characters, that is searched for slips.
// MySQL's names end at 64, and the search is quadratic.
const longest = 128

// Word returns the name that typed most resembles, without regard to case, or
// "" when none is close. A name a slip or two away wins over one that has typed
// as a part, as table_name has table. Among equals the first wins.
func Word(typed string, names []string) string {
	typed = strings.ToLower(typed)
	letters := []rune(typed)
	if len(letters) == 0 || len(letters) > longest {
		return ""
	}
	allowed := min(len(letters)/3, 3)
	best, bestCost := "", allowed+2
	for _, name := range names {
		lower := strings.ToLower(name)
		cost := bestCost
		if isPart(typed, lower) {
			cost = allowed + 1
		}
		if other := []rune(lower); max(len(other)-len(letters), len(letters)-len(other)) <= allowed {
			if n := slips(letters, other); n <= allowed {
				cost = n
			}
		}
		if cost < bestCost {
			best, bestCost = name, cost
		}
	}
	return best
}

// isPart tells whether word is one of name's underscore-separated parts, or
// all of them run together.
func isPart(word, name string) bool {
	parts := strings.Split(name, "_")
	return slices.Contains(parts, word) || strings.Join(parts, "") == word
}

// slips counts the letters added, dropped, changed or swapped with a neighbour
// that turn a into b.
func slips(a, b []rune) int {
	older, last, row := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range last {
		last[j] = j
	}
	for i := range a {
		row[0] = i + 1
		for j := range b {
			change := last[j]
			if a[i] != b[j] {
				change++
			}
			row[j+1] = min(change, last[j+1]+1, row[j]+1)
			if i > 0 && j > 0 && a[i] == b[j-1] && a[i-1] == b[j] {
				row[j+1] = min(row[j+1], older[j-1]+1)
			}
		}
		older, last, row = last, row, older
	}
	return last[len(b)]
}
