package export

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/gofrs/flock"

	"github.com/binlogsql/binlogsql/decoder"
)

const (
	// formatVersion must rise with any change that an older folder, or program, would get wrong.
	formatVersion = 2

	// Readers of Hive-style folders pass over names that start with an underscore.
	ownPrefix   = "_binlogsql"
	stateName   = ownPrefix + ".json"
	lockName    = ownPrefix + ".lock"
	stagingName = ownPrefix + ".staging"

	// As for the logs themselves, others get no access.
	filePermission   = 0o640
	folderPermission = 0o750
	concurrentSyncs  = 16
)

// state is the contents of stateName. Replacing that file commits a step.
type state struct {
	Version int `json:"version"`
	scope
	Checkpoint decoder.Checkpoint `json:"checkpoint"`
	// Chunks is the upper half of the next change's sequence.
	Chunks int64 `json:"chunks"`
	// Folders are those of the schemas and tables that have their plain names. The older layout has no such list.
	Folders []string `json:"folders"`
	// Moves are the committed files and folders that may not be in their places yet.
	Moves []move `json:"moves,omitempty"`
}

// scope says which changes a folder holds.
type scope struct {
	Where        string `json:"where"`
	From         string `json:"from"`
	To           string `json:"to"`
	IncludeGTIDs string `json:"include_gtids,omitempty"`
	ExcludeGTIDs string `json:"exclude_gtids,omitempty"`
	TimeZone     string `json:"time_zone"`
}

type move struct {
	From string `json:"from"`
	To   string `json:"to"`
}

// admits fails if a run with another scope would leave out changes, or mix two selections.
// From can be left out: the checkpoint has passed it, and its file may be purged.
func (s scope) admits(run scope) error {
	differs := func(flag, was, is string) error {
		shown := func(text string) string {
			if text == "" {
				return "no " + flag
			}
			return fmt.Sprintf("%s %q", flag, text)
		}
		return fmt.Errorf("it was exported with %s, and this run has %s: give the same, or another folder", shown(was), shown(is))
	}
	switch {
	case run.Where != s.Where:
		return differs("--where", s.Where, run.Where)
	case run.From != s.From && run.From != "":
		return differs("--from", s.From, run.From)
	case run.To != s.To:
		return differs("--to", s.To, run.To)
	case run.IncludeGTIDs != s.IncludeGTIDs:
		return differs("--include-gtids", s.IncludeGTIDs, run.IncludeGTIDs)
	case run.ExcludeGTIDs != s.ExcludeGTIDs:
		return differs("--exclude-gtids", s.ExcludeGTIDs, run.ExcludeGTIDs)
	case run.TimeZone != s.TimeZone && run.Where+run.From+run.To != "":
		return differs("--time-zone", s.TimeZone, run.TimeZone)
	}
	return nil
}

// folder is an export's folder, locked.
type folder struct {
	root  root
	lock  *flock.Flock
	names *names
	state
}

// isOutdated tells that the folder has the layout of version 1, as some that say version 2 do.
func (f *folder) isOutdated() bool { return f.Version < formatVersion || f.Folders == nil }

// openFolder also completes, or clears away, what an interrupted run left.
func openFolder(dir string, wanted scope) (_ *folder, err error) {
	if err := os.MkdirAll(dir, folderPermission); err != nil {
		return nil, err
	}
	if err := checkOwn(dir); err != nil {
		return nil, err
	}
	f := &folder{lock: flock.New(filepath.Join(dir, lockName)), state: state{Version: formatVersion, scope: wanted, Folders: []string{}}}
	if locked, err := f.lock.TryLock(); err != nil {
		return nil, err
	} else if !locked {
		return nil, errors.New("another export is writing there")
	}
	if f.root.Root, err = os.OpenRoot(dir); err != nil {
		return nil, errors.Join(err, f.lock.Close())
	}
	if err = f.load(wanted); err == nil {
		err = f.publish()
	}
	if err == nil {
		err = f.root.RemoveAll(stagingName)
	}
	if err == nil {
		err = f.root.Mkdir(stagingName, folderPermission)
	}
	if err != nil {
		return nil, errors.Join(err, f.root.Close(), f.lock.Close())
	}
	f.names = newNames(f.Folders)
	return f, nil
}

// checkOwn refuses a folder that holds something other than an export.
func checkOwn(dir string) error {
	entries, err := os.ReadDir(dir)
	if slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == stateName }) {
		return err
	}
	for _, e := range entries {
		if name := e.Name(); !strings.HasPrefix(name, ownPrefix) && !strings.HasPrefix(name, ".") && name != "lost+found" {
			return fmt.Errorf("it holds %s, but no %s: export into an empty folder", name, stateName)
		}
	}
	return err
}

func (f *folder) load(wanted scope) error {
	text, err := f.root.ReadFile(stateName)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	f.state = state{}
	// Another version may have other fields, so its number counts for more than an error.
	err = json.Unmarshal(text, &f.state)
	switch {
	case f.Version > formatVersion:
		return fmt.Errorf("it has format version %d, and this binlogsql knows only those up to %d: use a newer one", f.Version, formatVersion)
	case err != nil, f.Version < 1, !f.Checkpoint.IsSound(), f.Chunks < 0:
		return errors.Join(fmt.Errorf("%s is damaged: export into an empty folder", stateName), err)
	}
	return f.admits(wanted)
}

// close keeps the staged files only if they are committed.
func (f *folder) close() (err error) {
	if len(f.Moves) == 0 {
		err = f.root.RemoveAll(stagingName)
	}
	return errors.Join(err, f.root.Close(), f.lock.Close())
}

// commit takes staged files that are whole and on disk.
func (f *folder) commit(checkpoint decoder.Checkpoint, chunks int64, moves []move) error {
	if err := f.sync(stagingName); err != nil {
		return err
	}
	f.Version, f.Checkpoint, f.Chunks, f.Folders, f.Moves = formatVersion, checkpoint, chunks, f.names.list(), moves
	if err := f.save(); err != nil {
		return err
	}
	return f.publish()
}

func (f *folder) save() error {
	text, err := json.MarshalIndent(f.state, "", "  ")
	if err != nil {
		return err
	}
	const next = stateName + ".new"
	if err := f.root.RemoveAll(next); err != nil {
		return err
	}
	if err := appendTo(f.root, next, true, text, []byte("\n")); err != nil {
		return err
	}
	if err := f.root.Rename(next, stateName); err != nil {
		return err
	}
	return f.sync(".")
}

// publish puts the committed files in their places. It can be repeated.
func (f *folder) publish() error {
	if len(f.Moves) == 0 {
		return nil
	}
	changed := map[string]bool{".": true}
	for _, m := range f.Moves {
		if err := f.root.MkdirAll(path.Dir(m.To), folderPermission); err != nil {
			return err
		}
		if err := f.root.Rename(m.From, m.To); err != nil {
			if _, missing := f.root.Stat(m.To); missing != nil || !errors.Is(err, fs.ErrNotExist) {
				return err
			}
		}
		for dir := path.Dir(m.To); !changed[dir]; dir = path.Dir(dir) {
			changed[dir] = true
		}
	}
	if err := f.sync(slices.Collect(maps.Keys(changed))...); err != nil {
		return err
	}
	// A migration leaves folders empty. Those that hold anything cannot be removed.
	for _, m := range f.Moves {
		for dir := path.Dir(m.From); strings.HasPrefix(dir, schemaKey); dir = path.Dir(dir) {
			_ = f.root.Remove(dir)
		}
	}
	f.Moves = nil
	return f.save()
}

// sync waits until the entries of folders are on disk. Windows has no way to.
func (f *folder) sync(dirs ...string) error {
	if runtime.GOOS == "windows" {
		return nil
	}
	return syncEach(dirs, func(dir string) error {
		file, err := f.root.Open(dir)
		if err != nil {
			return err
		}
		return errors.Join(file.Sync(), file.Close())
	})
}
