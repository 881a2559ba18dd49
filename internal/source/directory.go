package source

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// directory is what the names in one directory say.
type directory struct {
	path    string
	members map[string][]string // The files named BASE.NUMBER, by BASE.
	others  []string
}

func readDirectory(path string) (directory, error) {
	d := directory{path: path, members: map[string][]string{}}
	entries, err := os.ReadDir(path)
	for _, entry := range entries {
		switch name := parseName(entry.Name()); {
		case entry.IsDir():
		case name.numbered:
			d.members[name.base] = append(d.members[name.base], entry.Name())
		default:
			d.others = append(d.others, entry.Name())
		}
	}
	return d, err
}

// collectDirectory takes a directory's binary logs. Relay logs hold the same
// changes again, so they are taken only where there are no binary logs.
func (s *Set) collectDirectory(found *collection, spec spec) error {
	d, err := readDirectory(spec.path)
	if err != nil {
		return pathError(spec.text, err)
	}
	bases := map[logKind][]string{}
	for _, base := range slices.Sorted(maps.Keys(d.members)) {
		kind, err := s.kindOfSeries(d, base)
		if err != nil {
			return err
		}
		bases[kind] = append(bases[kind], base)
	}
	chosen, relays := bases[binaryLog], false
	index, elsewhere := spec, false
	if len(chosen) == 0 {
		if index, elsewhere = d.indexOfLogsElsewhere(); !elsewhere {
			chosen, relays = bases[relayLog], true
		}
	}
	others := slices.Clone(d.others)
	for _, base := range bases[foreign] {
		others = append(others, d.members[base]...)
	}
	strays := s.strays(d, others, chosen, relays)
	switch {
	case elsewhere:
		found.strays = append(found.strays, strays...)
		return collectIndex(found, index)
	case len(chosen) == 0 && len(strays) > 0:
		return fmt.Errorf("%s holds no binary logs that can be read: %s", spec.text, strays[0].warning)
	case len(chosen) == 0:
		return fmt.Errorf("%s holds no binary logs (files named like binlog.000001): name the logs themselves, "+
			"or the directory in the server's log_bin_basename", spec.text)
	}
	found.strays = slices.Concat(found.strays, strays, d.absent())
	for _, base := range chosen {
		if err := collectSeries(found, d, base); err != nil {
			return err
		}
	}
	return nil
}

func collectSeries(found *collection, d directory, base string) error {
	series := seriesOf(filepath.Join(d.path, d.members[base][0]))
	for _, name := range d.members[base] {
		file, err := statMember(filepath.Join(d.path, name))
		if errors.Is(err, fs.ErrNotExist) {
			if _, err := os.Lstat(filepath.Join(d.path, name)); err == nil {
				found.warn(series, filepath.Join(d.path, name)+" is a link to a missing file: its changes are left out")
			}
			continue // Otherwise it was purged a moment ago.
		}
		if err != nil {
			return err
		}
		found.add(series, file)
	}
	return nil
}

// statMember is statLog for a log that may have been compressed since it was listed.
func statMember(path string) (File, error) {
	file, err := statLog(path)
	for _, suffix := range []string{".gz", ".zst"} {
		if errors.Is(err, fs.ErrNotExist) {
			file, err = statLog(path + suffix)
		}
	}
	return file, err
}

// kindOfSeries judges a series as a whole, so that a damaged member stays in it.
func (s *Set) kindOfSeries(d directory, base string) (logKind, error) {
	key := filepath.Join(d.path, base)
	if known, ok := s.kinds.Load(key); ok {
		return known.(logKind), nil
	}
	var unreadable error
	for _, name := range d.members[base] {
		kind, err := sniff(filepath.Join(d.path, name))
		if errors.Is(err, fs.ErrPermission) {
			unreadable = pathError(filepath.Join(d.path, name), err)
		}
		if kind == binaryLog || kind == relayLog {
			s.kinds.Store(key, kind)
			return kind, nil
		}
		if kind == encrypted {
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
	return strings.HasSuffix(base, "bin") || strings.HasSuffix(base, "binlog")
}

func kindByName(base string) logKind {
	if strings.Contains(base, "relay") {
		return relayLog
	}
	return binaryLog
}

// indexOfLogsElsewhere finds the index of a data directory whose binary logs lie on another disk.
func (d directory) indexOfLogsElsewhere() (spec, bool) {
	for _, name := range d.others {
		base, isIndex := strings.CutSuffix(name, ".index")
		if !isIndex || len(d.members[base]) > 0 || kindByName(base) != binaryLog {
			continue
		}
		path := filepath.Join(d.path, name)
		if _, err := readIndex(path); err == nil {
			return spec{kind: indexSpec, text: path, path: path}, true
		}
	}
	return spec{}, false
}
