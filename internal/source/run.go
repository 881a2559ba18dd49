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

	"github.com/binlogsql/binlogsql/decoder/event"
	"github.com/binlogsql/binlogsql/internal/logfile"
)

// run is the logs of one series in one folder, or in several once they are joined.
type run struct {
	series, base string
	files        map[string]File
}

func readRun(found *collection, d *directory, base string) (*run, error) {
	r := &run{seriesOf(filepath.ToSlash(d.path), d.members[base][0]), base, map[string]File{}}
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

// joinRuns makes one of the runs that one server's logs have in several folders, as in a folder for each day. A
// day that is missing then shows as a gap, as missing files do in one folder.
func (s *Set) joinRuns(ctx context.Context, runs []*run) (joined []*run, _ error) {
	type writer struct {
		base string
		id   uint32
	}
	byWriter := map[writer][]*run{}
	for _, r := range runs {
		w := writer{base: r.base}
		if slices.ContainsFunc(runs, func(other *run) bool { return other != r && other.base == r.base }) {
			w.id = s.serverOf(ctx, r)
		}
		home, files, err := s.homeOf(ctx, r, byWriter[w])
		switch {
		case err != nil:
			return nil, err
		case home == nil:
			joined, byWriter[w] = append(joined, r), append(byWriter[w], r)
		default:
			maps.Copy(home.files, files)
		}
	}
	return joined, nil
}

// serverOf is the id of the server that wrote a run, or 0 if none of it can be read.
func (s *Set) serverOf(ctx context.Context, r *run) uint32 {
	for _, name := range slices.Sorted(maps.Keys(r.files)) {
		start, _ := s.plain(r.files[name]).Start(ctx, 1<<10) // A fault there is for the reading of it to report.
		if head, err := event.ReadHead(bytes.NewReader(start), int64(len(start))); err == nil {
			return head.ServerID
		}
	}
	return 0
}

// homeOf finds the run that has copies of all the logs whose names it shares with r, as when an archiver takes the open log on
// two days; or else the only earlier run, if that shares none. It also gives the files to put there, of which each is the longer copy.
func (s *Set) homeOf(ctx context.Context, r *run, earlier []*run) (*run, map[string]File, error) {
	for _, other := range earlier {
		files, shares, areCopies := maps.Clone(r.files), false, true
		for name, file := range r.files {
			if namesake, found := other.files[name]; found && areCopies {
				var err error
				if files[name], areCopies, err = s.longerCopy(ctx, namesake, file); err != nil {
					return nil, nil, fmt.Errorf("%s: %w", name, err)
				}
				shares = true
			}
		}
		if areCopies && (shares || len(earlier) == 1) {
			return other, files, nil
		}
	}
	return nil, nil, nil
}

// longerCopy gives either log if they are not copies.
func (s *Set) longerCopy(ctx context.Context, a, b File) (longer File, areCopies bool, _ error) {
	if alike, err := logfile.StartAlike(ctx, s.plain(a), s.plain(b)); !alike {
		return a, false, err
	}
	files, sizes := [2]File{a, b}, [2]int64{a.Bytes.Info().StoredSize, b.Bytes.Info().StoredSize}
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
