package source

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/binlogsql/binlogsql/decoder/event"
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
	runs := runs{holding: map[string][]*run{}}
	var strays []stray
	for _, d := range tree {
		strays = append(strays, s.strays(ctx, d, wanted)...)
		for _, base := range d.bases[wanted] {
			r, err := readRun(found, d, base)
			if err == nil {
				err = s.addRun(ctx, &runs, r)
			}
			if err != nil {
				return err
			}
		}
	}
	found.strays = append(found.strays, strays...)
	switch {
	case elsewhere:
		return collectIndex(found, index)
	case len(runs.all) == 0 && len(strays) > 0:
		return fmt.Errorf("%s holds no binary logs that can be read: %s", source.text, strays[0].warning)
	case len(runs.all) == 0:
		return fmt.Errorf("%s holds no binary logs (files named like binlog.000001): name the logs themselves, "+
			"or the directory in the server's log_bin_basename", source.text)
	}
	for _, r := range runs.all {
		for _, name := range slices.Sorted(maps.Keys(r.files)) {
			found.add(r.series, r.files[name])
		}
	}
	return ctx.Err()
}

// run is the logs of one series in one folder, or in several that hold copies of the same logs.
type run struct {
	series string
	files  map[string]File
}

func readRun(found *collection, d *directory, base string) (*run, error) {
	r := &run{seriesOf(filepath.ToSlash(d.path), d.members[base][0]), map[string]File{}}
	for _, name := range d.members[base] {
		file, err := d.file(name)
		if errors.Is(err, fs.ErrNotExist) {
			if _, err := os.Lstat(d.pathOf(name)); err == nil {
				found.warn(r.series, d.pathOf(name)+" is a link to a missing file: its changes are left out")
			}
			continue // Otherwise it was purged a moment ago.
		}
		if err != nil {
			return nil, err
		}
		if _, present := r.files[file.Name]; !present || !file.archive {
			r.files[file.Name] = file
		}
	}
	return r, nil
}

// runs are those of one source. holding finds them by the names of their logs.
type runs struct {
	all     []*run
	holding map[string][]*run
}

// addRun merges a run into an earlier one if the logs that both have are copies of each other, as when an archiver
// takes the open log on one day and again on the next.
func (s *Set) addRun(ctx context.Context, to *runs, r *run) error {
	names, home, tried := slices.Sorted(maps.Keys(r.files)), r, map[*run]bool{}
	for _, name := range names {
		for _, earlier := range to.holding[name] {
			if tried[earlier] || home != r {
				continue
			}
			tried[earlier] = true
			if merged, err := s.mergeCopies(ctx, earlier, r); err != nil {
				return err
			} else if merged {
				home = earlier
			}
		}
	}
	if home == r {
		to.all = append(to.all, r)
	}
	for _, name := range names {
		if !slices.Contains(to.holding[name], home) {
			to.holding[name] = append(to.holding[name], home)
		}
	}
	return nil
}

func (s *Set) mergeCopies(ctx context.Context, into, r *run) (merged bool, err error) {
	files := maps.Clone(r.files)
	for name, file := range r.files {
		if other, shared := into.files[name]; shared {
			if files[name], merged, err = s.longerCopy(ctx, other, file); err != nil {
				return false, fmt.Errorf("%s: %w", name, err)
			} else if !merged {
				return false, nil
			}
		}
	}
	maps.Copy(into.files, files)
	return true, nil
}

// longerCopy takes two logs for copies if they start alike.
func (s *Set) longerCopy(ctx context.Context, a, b File) (longer File, areCopies bool, _ error) {
	const compared = 4 << 10
	files, starts, sizes := [2]File{a, b}, [2][]byte{}, [2]int64{}
	for i, file := range files {
		var err error
		if starts[i], err = s.plain(file).Start(ctx, compared); err != nil {
			return a, false, err
		}
		event.ClearInUse(starts[i], 0)
		sizes[i] = file.Bytes.Info().StoredSize
	}
	if !bytes.HasPrefix(starts[0], starts[1]) && !bytes.HasPrefix(starts[1], starts[0]) {
		return a, false, nil
	}
	if (a.archive || b.archive) && sizes[0] != sizes[1] {
		for i, file := range files {
			// A copy that cannot be read counts as empty.
			sizes[i], _ = s.plain(file).Size(ctx)
		}
	}
	if sizes[1] > sizes[0] {
		return b, true, ctx.Err()
	}
	return a, true, ctx.Err()
}
