package source

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"
)

// mostFolders refuses a tree, such as a whole disk, that nobody means as a source.
const mostFolders = 20_000

// collectDirectory takes the logs in a directory and in the folders below it.
func (s *Set) collectDirectory(ctx context.Context, found *collection, spec spec) error {
	top, err := readDirectory(spec.path)
	if err != nil {
		return pathError(spec.text, err)
	}
	tree := []*directory{top}
	for i := 0; i < len(tree); i++ {
		d := tree[i]
		if d.isDataDirectory() {
			continue
		}
		for _, name := range d.folders {
			if strings.HasPrefix(name, ".") || name == "lost+found" {
				continue
			}
			if len(tree) == mostFolders {
				return fmt.Errorf("%s has more than %d folders: name the ones with logs", spec.text, mostFolders)
			}
			inner, err := readDirectory(d.pathOf(name))
			if failure, failed := errors.AsType[*fs.PathError](err); failed && !errors.Is(err, fs.ErrNotExist) {
				found.strays = append(found.strays, leftOut(inner.path, failure.Err.Error()))
			}
			inner.isNested, tree = true, append(tree, inner)
		}
	}
	return s.collectTree(ctx, found, spec, tree)
}

// isDataDirectory tells a server's own directory, whose folders are its databases.
func (d *directory) isDataDirectory() bool {
	return slices.ContainsFunc(d.others, func(name string) bool {
		return slices.Contains([]string{"ibdata1", "mysql.ibd", "auto.cnf", "aria_log_control"}, name)
	})
}

// collectTree takes the binary logs of some folders. Relay logs hold the same changes again, so they are
// taken only where there are no binary logs.
func (s *Set) collectTree(ctx context.Context, found *collection, source spec, tree []*directory) error {
	wanted := relayLog
	for _, d := range tree {
		if err := s.judgeSeries(ctx, d); err != nil {
			return err
		}
		if len(d.bases[binaryLog]) > 0 {
			wanted = binaryLog
		}
	}
	index, elsewhere := spec{}, false
	if wanted == relayLog {
		if index, elsewhere = tree[0].indexOfLogsElsewhere(); elsewhere {
			wanted = binaryLog
		}
	}
	var runs []*run
	var strays []stray
	for _, d := range tree {
		strays = append(strays, s.strays(ctx, d, wanted)...)
		for _, base := range d.bases[wanted] {
			r, err := readRun(found, d, base)
			if err != nil {
				return err
			}
			runs = append(runs, r)
		}
	}
	runs, err := s.joinRuns(ctx, runs)
	if err != nil {
		return err
	}
	found.strays = append(found.strays, strays...)
	switch {
	case elsewhere:
		return collectIndex(found, index)
	case len(runs) == 0 && len(strays) > 0:
		return fmt.Errorf("%s holds no binary logs that can be read: %s", source.text, strays[0].warning)
	case len(runs) == 0:
		return fmt.Errorf("%s holds no binary logs (files named like binlog.000001): name the logs themselves, "+
			"or the directory in the server's log_bin_basename", source.text)
	}
	for _, r := range runs {
		for _, name := range slices.Sorted(maps.Keys(r.files)) {
			found.add(r.series, r.files[name])
		}
	}
	return ctx.Err()
}
