package export

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"

	"github.com/binlogsql/binlogsql/engine/internal/export/columnar"
	"github.com/binlogsql/binlogsql/internal/budget"
	"github.com/binlogsql/binlogsql/internal/parallel"
)

const (
	// A footer has an entry for each column of each row group. All files are ended when those take mostFooterBytes.
	entryBytes      = 48
	mostFooterBytes = 48 << 20
)

// stage writes one step's files into the staging folder. It keeps none open.
type stage struct {
	root *os.Root
	// unfinished has the files that lack their footer, by their partition's folder.
	unfinished map[string]*stagedFile
	// footerBytes is what their footers take so far, and limit the most that they may.
	footerBytes, limit int64
	memory             budget.Reservation
	// moves has every file.
	moves []move
	rows  int64
}

type stagedFile struct {
	columnar.File
	path string
}

func newStage(ctx context.Context, root *os.Root) *stage {
	const least = 1 << 20
	return &stage{root: root, unfinished: map[string]*stagedFile{}, limit: min(max(budget.Limit(ctx)/8, least), mostFooterBytes)}
}

// add takes each partition's row groups in order.
func (s *stage) add(ctx context.Context, groups []rowGroup) error {
	for _, g := range groups {
		if err := s.append(g); err != nil {
			return err
		}
		if s.footerBytes < s.limit && s.memory.Resize(ctx, s.footerBytes) == nil {
			continue
		}
		if err := s.finish(); err != nil {
			return err
		}
	}
	return nil
}

func (s *stage) append(g rowGroup) error {
	f, magic := s.unfinished[g.folder], ""
	if f == nil {
		f, magic = &stagedFile{columnar.File{Fields: g.fields}, fmt.Sprintf("%s/%d.tmp", stagingName, len(s.moves))}, columnar.Magic
		s.unfinished[g.folder] = f
		s.moves = append(s.moves, move{f.path, fmt.Sprintf("%s/%016x.parquet", g.folder, g.first)})
	}
	f.Add(g.Encoded)
	s.rows += g.rows
	s.footerBytes += entryBytes * int64(len(g.fields))
	return appendTo(s.root, f.path, false, []byte(magic), g.Data)
}

// finish ends every file, and waits until it is on disk.
func (s *stage) finish() error {
	files := slices.Collect(maps.Values(s.unfinished))
	s.unfinished, s.footerBytes = map[string]*stagedFile{}, 0
	defer s.memory.Release()
	return syncEach(files, func(f *stagedFile) error {
		footer, err := f.Footer()
		if err != nil {
			return err
		}
		return appendTo(s.root, f.path, true, footer)
	})
}

// syncEach does several at once, since each waits for the disk. Once begun, it is not cancelled.
func syncEach[T any](items []T, sync func(T) error) error {
	work := parallel.Work{Parts: len(items), Threads: concurrentSyncs}
	return parallel.Each(context.Background(), work, func(_ context.Context, next func() (int, bool)) error {
		for i, ok := next(); ok; i, ok = next() {
			if err := sync(items[i]); err != nil {
				return err
			}
		}
		return nil
	})
}

func appendTo(root *os.Root, path string, sync bool, blocks ...[]byte) error {
	file, err := root.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, filePermission)
	if err != nil {
		return err
	}
	for _, block := range blocks {
		if err == nil && len(block) > 0 {
			_, err = file.Write(block)
		}
	}
	if err == nil && sync {
		err = file.Sync()
	}
	return errors.Join(err, file.Close())
}
