package export

import (
	"cmp"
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
	root  root
	names *names
	// unfinished has the files that lack their footer.
	unfinished map[place]*stagedFile
	// footerBytes is what their footers take so far, and limit the most that they may.
	footerBytes, limit int64
	memory             budget.Reservation
	// moves has every file. Some are added, and the others replace earlier ones.
	moves       []move
	added, rows int64
}

type stagedFile struct {
	columnar.File
	path string
}

func newStage(ctx context.Context, f *folder) *stage {
	const least = 1 << 20
	return &stage{root: f.root, names: f.names, unfinished: map[place]*stagedFile{}, limit: min(max(budget.Limit(ctx)/8, least), mostFooterBytes)}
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
	f, magic := s.unfinished[g.place], ""
	if f == nil {
		m := s.addMove(fmt.Sprintf("%s/%s/%016x.parquet", s.names.claim(g.place.table), g.place.folder, g.first))
		f, magic = &stagedFile{columnar.File{Fields: g.fields}, m.From}, columnar.Magic
		s.unfinished[g.place] = f
		s.added++
	}
	f.Add(g.Encoded)
	s.rows += g.rows
	s.footerBytes += entryBytes * int64(len(g.fields))
	return appendTo(s.root, f.path, false, []byte(magic), g.Data)
}

func (s *stage) addMove(to string) move {
	m := move{fmt.Sprintf("%s/%d.tmp", stagingName, len(s.moves)), to}
	s.moves = append(s.moves, m)
	return m
}

// rewrite stages copies of earlier files, with other fields, to take their places.
func (s *stage) rewrite(ctx context.Context, files []string, fields []columnar.Field, threads int) error {
	moves := make([]move, len(files))
	for i, file := range files {
		moves[i] = s.addMove(file)
	}
	return each(ctx, moves, threads, func(ctx context.Context, m move) error {
		return s.root.read(m.To, func(stored *columnar.Stored) error { return s.root.rewrite(ctx, stored, m.From, fields) })
	})
}

// finish ends every file, and waits until it is on disk.
func (s *stage) finish() error {
	files := slices.Collect(maps.Values(s.unfinished))
	s.unfinished, s.footerBytes = map[place]*stagedFile{}, 0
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
	return each(context.Background(), items, concurrentSyncs, func(_ context.Context, item T) error { return sync(item) })
}

func each[T any](ctx context.Context, items []T, threads int, do func(context.Context, T) error) error {
	err := parallel.Each(ctx, parallel.Work{Parts: len(items), Threads: threads}, func(ctx context.Context, next func() (int, bool)) error {
		for i, ok := next(); ok; i, ok = next() {
			if err := do(ctx, items[i]); err != nil {
				return err
			}
		}
		return nil
	})
	return cmp.Or(err, ctx.Err())
}

func appendTo(root root, path string, sync bool, blocks ...[]byte) error {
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
