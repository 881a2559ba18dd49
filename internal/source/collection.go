package source

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/binlogsql/binlogsql/internal/logfile"
)

// collection gathers files into series, each file once.
type collection struct {
	order  []*Series
	byName map[string]*Series
	paths  map[string]bool
	// stamps finds the files that a hard link may lead to.
	stamps map[string][]fs.FileInfo
	// logs finds a file by directory and name, where the same log can lie both plain and compressed.
	logs   map[[2]string]place
	strays []stray
}

type place struct {
	series *Series
	index  int
}

func (c *collection) named(name string) *Series {
	if c.byName == nil {
		c.byName, c.logs = map[string]*Series{}, map[[2]string]place{}
		c.paths, c.stamps = map[string]bool{}, map[string][]fs.FileInfo{}
	}
	if c.byName[name] == nil {
		c.byName[name] = &Series{Name: name}
		c.order = append(c.order, c.byName[name])
	}
	return c.byName[name]
}

func (c *collection) add(seriesName string, file File) {
	series, log := c.named(seriesName), [2]string{file.origin, file.Name}
	if c.hasSeen(file) {
		return
	}
	if at, present := c.logs[log]; present {
		// The plain one costs nothing to read, and the archive may be half written.
		if !file.archive {
			at.series.Files[at.index] = file
		}
		return
	}
	c.logs[log] = place{series, len(series.Files)}
	series.Files = append(series.Files, file)
}

// hasSeen tells whether a file has been added, by any of its paths. From now on it has.
func (c *collection) hasSeen(file File) bool {
	path := file.Bytes.Info().Path
	seen := c.paths[path]
	if file.local != nil && !seen {
		stamp, _ := logfile.Stamp(file.local)
		seen = slices.ContainsFunc(c.stamps[stamp], func(other fs.FileInfo) bool { return os.SameFile(other, file.local) })
		c.stamps[stamp] = append(c.stamps[stamp], file.local)
	}
	c.paths[path] = true
	return seen
}

func (c *collection) warn(seriesName, warning string) {
	series := c.named(seriesName)
	if !slices.Contains(series.Warnings, warning) {
		series.Warnings = append(series.Warnings, warning)
	}
}

// series puts each series in order. The warnings of those left without files, and of strays, go to the first.
func (c *collection) series() ([]Series, error) {
	var all []Series
	var orphaned []string
	for _, series := range c.order {
		if len(series.Files) == 0 {
			orphaned = append(orphaned, series.Warnings...)
			continue
		}
		slices.SortStableFunc(series.Files, func(a, b File) int { return cmp.Or(cmp.Compare(a.began, b.began), cmp.Compare(a.Number, b.Number)) })
		all = append(all, *series)
	}
	for _, one := range c.strays {
		brings := func(s Series) bool {
			return slices.ContainsFunc(s.Files, func(f File) bool { return f.Name == one.name })
		}
		if !c.paths[one.path] && !slices.ContainsFunc(all, brings) && !slices.Contains(orphaned, one.warning) {
			orphaned = append(orphaned, one.warning)
		}
	}
	if len(all) == 0 {
		return nil, errors.New(strings.Join(append([]string{"no logs are left to read"}, orphaned...), ": "))
	}
	all[0].Warnings = append(all[0].Warnings, orphaned...)
	return all, nil
}
