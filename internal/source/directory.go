package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/binlogsql/binlogsql/internal/logfile"
)

// directory is what the names in one directory say, or those in one folder of a bucket.
type directory struct {
	path    string
	members map[string][]string // The files named BASE.NUMBER, by BASE.
	others  []string
	folders []string
	// objects is nil for a local directory.
	objects map[string]File
	// isNested: it lies below the one that was named.
	isNested bool
	// bases is set by judgeSeries.
	bases map[logKind][]string
}

func readDirectory(path string) (*directory, error) {
	d := &directory{path: path}
	entries, err := os.ReadDir(path)
	for _, entry := range entries {
		if entry.IsDir() {
			d.folders = append(d.folders, entry.Name())
		} else {
			d.addName(entry.Name())
		}
	}
	return d, err
}

func (d *directory) addName(name string) {
	parsed := parseName(name)
	if !parsed.numbered {
		d.others = append(d.others, name)
		return
	}
	if d.members == nil {
		d.members = map[string][]string{}
	}
	d.members[parsed.base] = append(d.members[parsed.base], name)
}

func (d *directory) pathOf(name string) string {
	if d.objects != nil {
		return d.path + "/" + name
	}
	return filepath.Join(d.path, name)
}

func (d *directory) file(name string) (File, error) {
	if d.objects != nil {
		return d.object(name)
	}
	return statMember(d.pathOf(name))
}

// statMember is statLog for a log that may have been compressed since it was listed.
func statMember(path string) (File, error) {
	file, err := statLog(path)
	for i := 0; i < len(compressions) && errors.Is(err, fs.ErrNotExist); i++ {
		file, err = statLog(path + compressions[i].suffix)
	}
	return file, err
}

// judgeSeries sorts a directory's series by their kinds.
func (s *Set) judgeSeries(ctx context.Context, d *directory) error {
	d.bases = map[logKind][]string{}
	for _, base := range slices.Sorted(maps.Keys(d.members)) {
		kind, err := s.kindOfSeries(ctx, d, base)
		if err != nil {
			return err
		}
		d.bases[kind] = append(d.bases[kind], base)
	}
	return nil
}

// kindOfSeries judges a series as a whole, so that a damaged member stays in it.
func (s *Set) kindOfSeries(ctx context.Context, d *directory, base string) (logKind, error) {
	key := d.pathOf(base)
	if known, ok := s.kinds.Load(key); ok {
		return known.(logKind), nil
	}
	var unreadable error
	for _, name := range d.members[base] {
		head, err := s.readHead(ctx, d, name)
		switch {
		case errors.Is(err, fs.ErrPermission):
			unreadable = pathError(d.pathOf(name), err)
		case errors.Is(err, logfile.ErrDropped), ctx.Err() != nil:
			return foreign, fmt.Errorf("%s: %w", d.pathOf(name), cmp.Or(ctx.Err(), err))
		}
		if len(head) < headSize {
			continue // Too short to tell a relay log by.
		}
		switch kind := kindOf(head); kind {
		case binaryLog, relayLog:
			s.kinds.Store(key, kind)
			return kind, nil
		case encrypted:
			return kindByName(base), nil
		}
	}
	if namesLogs(base) || slices.Contains(d.others, base+".index") {
		return kindByName(base), nil
	}
	return foreign, unreadable
}

// namesLogs tells whether a base is one that servers give their logs.
func namesLogs(base string) bool {
	return strings.HasSuffix(base, "bin") || strings.HasSuffix(base, "binlog") || strings.HasSuffix(base, "bin-changelog")
}

func kindByName(base string) logKind {
	if strings.Contains(base, "relay") {
		return relayLog
	}
	return binaryLog
}

// indexOfLogsElsewhere finds the index of a data directory whose binary logs lie on another disk.
func (d *directory) indexOfLogsElsewhere() (spec, bool) {
	for _, name := range d.others {
		base, isIndex := strings.CutSuffix(name, ".index")
		if !isIndex || d.objects != nil || len(d.members[base]) > 0 || kindByName(base) != binaryLog {
			continue
		}
		path := filepath.Join(d.path, name)
		if _, err := readIndex(path); err == nil {
			return spec{kind: indexSpec, text: path, path: path}, true
		}
	}
	return spec{}, false
}
