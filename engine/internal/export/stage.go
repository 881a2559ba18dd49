package export

import (
	"errors"
	"fmt"
	"os"

	"golang.org/x/sync/errgroup"

	"github.com/binlogsql/binlogsql/engine/internal/export/columnar"
)

// mostChunks bounds the footers that are held, in columns of row groups, of 48 bytes each.
const mostChunks = 1 << 20

// stage writes one increment's files into the staging folder. It keeps none open.
type stage struct {
	root *os.Root
	// unfinished has the files that lack their footer, by their partition's folder.
	unfinished map[string]*stagedFile
	chunks     int
	// moves has every file.
	moves []move
	rows  int64
}

type stagedFile struct {
	columnar.File
	path string
}

// add takes each partition's pieces in order.
func (s *stage) add(p piece) error {
	f, magic := s.unfinished[p.folder], ""
	if f == nil {
		f, magic = &stagedFile{columnar.File{Fields: p.fields}, fmt.Sprintf("%s/%d.tmp", stagingName, len(s.moves))}, columnar.Magic
		s.unfinished[p.folder] = f
		s.moves = append(s.moves, move{f.path, fmt.Sprintf("%s/%016x.parquet", p.folder, p.first)})
	}
	if err := appendTo(s.root, f.path, false, []byte(magic), p.Data); err != nil {
		return err
	}
	f.Add(p.Encoded)
	s.rows += p.rows
	if s.chunks += len(p.fields); s.chunks >= mostChunks {
		return s.finish()
	}
	return nil
}

// finish ends every file, and waits until it is on disk.
func (s *stage) finish() error {
	var all errgroup.Group
	all.SetLimit(concurrentSyncs)
	for _, f := range s.unfinished {
		all.Go(func() error {
			footer, err := f.Footer()
			if err != nil {
				return err
			}
			return appendTo(s.root, f.path, true, footer)
		})
	}
	s.unfinished, s.chunks = map[string]*stagedFile{}, 0
	return all.Wait()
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
