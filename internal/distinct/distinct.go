// Package distinct names a result's columns for formats that allow a name only once.
package distinct

import "strconv"

// Names numbers the repeats of a name: n, n_2, n_3. It passes over the numbers that other names have
// already. Two names are the same if key gives the same for both.
func Names(names []string, key func(string) string) []string {
	taken, last := map[string]bool{}, map[string]int{}
	for _, name := range names {
		taken[key(name)] = true
	}
	distinct := make([]string, len(names))
	for i, name := range names {
		n := last[key(name)] + 1
		for distinct[i] = name; n > 1; n++ {
			if distinct[i] = name + "_" + strconv.Itoa(n); !taken[key(distinct[i])] {
				break
			}
		}
		taken[key(distinct[i])], last[key(name)] = true, n
	}
	return distinct
}
