package source

import (
	"bytes"
	"context"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/binlogsql/binlogsql/decoder/event"
)

// stray is a warning of logs that a directory has or tells of, and that none of its series holds.
// It lapses if another source brings the file at path, or a log of that name.
type stray struct{ warning, path, name string }

func leftOut(path, why string) stray {
	return stray{warning: path + " is left out: " + why, path: path}
}

// suffixed is a log's name with more after it, as in binlog.000002-20270101.gz.
var suffixed = regexp.MustCompile(`^((.+?)\.\d{6,})(\D.*)$`)

// companions end the names of files that only tell of a log. MariaDB keeps an .idx beside each.
var companions = []string{".idx", ".sql", ".txt", ".log", ".json", ".csv", ".md5", ".sha1", ".sha256", ".sha512", ".sig"}

func isCompanion(name string) bool {
	return slices.Contains(companions, filepath.Ext(parseName(name).log)) || strings.HasSuffix(name, "-gtid-set")
}

// suspects are the files that are in no series of logs, and that are worth a look. A look at an object costs a
// request, and a folder without logs may hold anything, such as a backup.
func (d *directory) suspects(taken []string) []string {
	names := slices.Clone(d.others)
	for _, base := range d.bases[foreign] {
		names = append(names, d.members[base]...)
	}
	return slices.DeleteFunc(names, func(name string) bool {
		isNamedAfterLog := suffixed.MatchString(name) || strings.HasPrefix(name, "binlog")
		return d.objects != nil && isCompanion(name) || d.isNested && len(taken) == 0 && !isNamedAfterLog
	})
}

// strays finds what a directory has or tells of, beside its series of the wanted kind.
func (s *Set) strays(ctx context.Context, d *directory, wanted logKind) (found []stray) {
	taken, withRelays := d.bases[wanted], wanted == relayLog
	for _, name := range d.suspects(taken) {
		path := d.pathOf(name)
		if _, cleared := s.cleared.Load(path); cleared {
			continue
		}
		head, err := s.readHead(ctx, d, name)
		kind := kindOf(head)
		// original is the name that it would be read under, where its own tells.
		original, base := "BASE.NUMBER", ""
		if parts := suffixed.FindStringSubmatch(name); parts != nil {
			original, base = parts[1], parts[2]
		}
		present := slices.IndexFunc(d.members[base], func(member string) bool { return parseName(member).log == original })
		switch {
		case kind == innoDBLog || filepath.Ext(parseName(name).log) == ".ibb":
			found = append(found, leftOut(path, event.ErrInnoDBLog.Error()))
		case !withRelays && (kind == relayLog || kindByName(base) == relayLog):
		case kind != foreign && present >= 0:
			if !s.isCopy(ctx, d, name, head, d.members[base][present]) {
				found = append(found, leftOut(path, "it is a log, and differs from "+original+": name it as a source to read it"))
			}
		case kind != foreign:
			found = append(found, leftOut(path, "it is a log, but not named like one: rename it to "+original+strings.TrimPrefix(name, parseName(name).log)))
		case err != nil && parseName(name).numbered:
			found = append(found, leftOut(path, err.Error()))
		case present < 0 && (slices.Contains(taken, base) || namesLogs(base)) && !isCompanion(name):
			found = append(found, leftOut(path, "it is in no format that is read; unpack or rename it to "+original))
		case base == "" && len(head) == headSize:
			s.cleared.Store(path, true)
		}
	}
	if len(taken) > 0 && d.objects == nil {
		found = append(found, d.absent()...)
	}
	return found
}

// isCopy tells whether a log starts as the original does, and is not known to be the longer.
func (s *Set) isCopy(ctx context.Context, d *directory, name string, head []byte, original string) bool {
	theirs, _ := s.readHead(ctx, d, original) // A fault there is for the reading of it to report.
	event.ClearInUse(head, 0)
	event.ClearInUse(theirs, 0)
	own, err := d.file(name)
	other, otherErr := d.file(original)
	return bytes.Equal(head, theirs) && err == nil && otherErr == nil &&
		(own.archive || other.archive || own.Bytes.Info().StoredSize <= other.Bytes.Info().StoredSize)
}

// absent finds the logs that the directory's indexes list after the last one that it holds.
// Earlier ones were purged by hand, and those in between show as a gap.
func (d *directory) absent() (found []stray) {
	for _, name := range d.others {
		base, isIndex := strings.CutSuffix(name, ".index")
		if !isIndex || kindByName(base) != binaryLog {
			continue
		}
		path := filepath.Join(d.path, name)
		entries, _ := readIndex(path) // Other programs have files of that name too.
		var later []string
		for _, entry := range slices.Backward(entries) {
			if _, err := statMember(filepath.Join(d.path, entry.name)); err == nil {
				break
			}
			later = append(later, entry.name)
		}
		slices.Reverse(later)
		if later != nil {
			found = append(found, stray{
				name:    parseName(later[len(later)-1]).log,
				warning: fmt.Sprintf("%s lists %s, which its directory lacks: copy the logs too, or give the index as the source", path, enumerate(later)),
			})
		}
	}
	return found
}
