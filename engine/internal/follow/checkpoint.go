package follow

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"github.com/gofrs/flock"

	"github.com/binlogsql/binlogsql/decoder"
)

// formatVersion must rise with any change that an older file, or program, would get wrong.
const formatVersion = 1

// stored is the contents of a checkpoint file.
type stored struct {
	Format     string             `json:"format"`
	Version    int                `json:"version"`
	Checkpoint decoder.Checkpoint `json:"checkpoint"`
}

const formatName = "binlogsql follow"

// checkpointFile is a follower's place on disk, locked. It is replaced whole, so a crash leaves the old one or the new.
type checkpointFile struct {
	path    string
	lock    *flock.Flock
	reached decoder.Checkpoint
	// unsaved: reached is past what the file has. It is not written before due.
	unsaved bool
	due     time.Time
}

func openCheckpointFile(path string) (*checkpointFile, error) {
	f := &checkpointFile{path: path, lock: flock.New(path + ".lock")}
	locked, err := f.lock.TryLock()
	if err == nil && !locked {
		err = errors.New("another follower is using it")
	}
	if err == nil {
		err = f.load()
	}
	if err != nil {
		return nil, errors.Join(f.explain(err), f.lock.Close())
	}
	return f, nil
}

func (f *checkpointFile) explain(err error) error {
	return fmt.Errorf("the checkpoint %s: %w", f.path, err)
}

func (f *checkpointFile) load() error {
	text, err := os.ReadFile(f.path)
	if errors.Is(err, fs.ErrNotExist) || err == nil && len(text) == 0 {
		return nil
	} else if err != nil {
		return err
	}
	var s stored
	// Another version may have other fields, so its number counts for more than an error.
	err = json.Unmarshal(text, &s)
	switch {
	case s.Format == formatName && s.Version > formatVersion:
		return fmt.Errorf("it has format version %d, and this binlogsql knows only those up to %d: use a newer one", s.Version, formatVersion)
	case err != nil, s.Format != formatName, s.Version < 1, !s.Checkpoint.IsSound():
		return errors.Join(errors.New("it is damaged, or no checkpoint of binlogsql's: name another file, with --from for the place to start at"), err)
	}
	f.reached = s.Checkpoint
	return nil
}

func (f *checkpointFile) advance(to decoder.Checkpoint) error {
	f.reached, f.unsaved = to, true
	return f.saveIfDue()
}

// saveIfDue writes at most a megabyte a second, since a checkpoint with thousands of definitions is far larger than a commit.
func (f *checkpointFile) saveIfDue() error {
	if !f.unsaved || time.Now().Before(f.due) {
		return nil
	}
	text, err := json.MarshalIndent(stored{formatName, formatVersion, f.reached}, "", "  ")
	if err == nil {
		err = f.replace(append(text, '\n'))
	}
	if err != nil {
		return f.explain(err)
	}
	f.unsaved, f.due = false, time.Now().Add(time.Duration(len(text))*time.Microsecond)
	return nil
}

// replace does not wait for the new name to reach the disk: after a power cut, the old file only repeats rows.
func (f *checkpointFile) replace(text []byte) error {
	path := f.path + ".new"
	if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	next, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = next.Write(text)
	if err = errors.Join(err, next.Sync(), next.Close()); err != nil {
		return errors.Join(err, os.Remove(path))
	}
	return os.Rename(path, f.path)
}

func (f *checkpointFile) close() error {
	f.due = time.Time{}
	return errors.Join(f.saveIfDue(), f.lock.Close())
}
