// Package backup reads the dump that --base names: its definitions once, and a table's rows whenever they are needed.
package backup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/binlogsql/binlogsql/internal/schema"
	"github.com/binlogsql/binlogsql/internal/schema/dump"
	"github.com/binlogsql/binlogsql/internal/source"
)

// File is an open dump, plain or compressed. It is safe for concurrent use.
type File struct {
	*dump.Dump
	Path string

	file *os.File
	info fs.FileInfo
}

// Open reads through a dump, and keeps the file open, so that a new dump can take its name.
func Open(ctx context.Context, path string) (*File, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	f := &File{Path: path, file: file}
	if err := f.readDefinitions(ctx); err != nil {
		return nil, errors.Join(f.Fault(err), file.Close())
	}
	return f, nil
}

func (f *File) readDefinitions(ctx context.Context) (err error) {
	if f.info, err = f.file.Stat(); err != nil {
		return err
	}
	if !f.info.Mode().IsRegular() {
		return errors.New("a base is read more than once, so it must be one file; it may be compressed")
	}
	text, err := f.textFrom(ctx, 0)
	if err != nil {
		return err
	}
	defer text.Close()
	switch f.Dump, err = dump.Read(text); {
	case errors.Is(err, io.ErrUnexpectedEOF), err == nil && f.Unfinished:
		return errors.New("the dump is cut short, so it may lack rows")
	case err == nil && f.Joined:
		return errors.New("the file has several dumps, which may be of different moments: give one of them")
	case err == nil && f.File == "" && f.GTIDs == "":
		return errors.New("the dump does not record its place in the logs: make one with --single-transaction --source-data=2 (--master-data=2 on 5.7 and MariaDB), " +
			"or pass this one as --schema, for its definitions alone")
	}
	return err
}

// Fault adds the dump's name to an error.
func (f *File) Fault(cause error) error { return fmt.Errorf("%s: %w", f.Path, cause) }

// Close closes the file.
func (f *File) Close() error { return f.file.Close() }

// watched stops reading once a context has ended.
type watched struct {
	io.ReadCloser
	ctx context.Context
}

func (w watched) Read(p []byte) (int, error) {
	if err := context.Cause(w.ctx); err != nil {
		return 0, err
	}
	return w.ReadCloser.Read(p)
}

// textFrom gives the dump's text from an offset on.
func (f *File) textFrom(ctx context.Context, offset int64) (io.ReadCloser, error) {
	stored := io.NewSectionReader(f.file, 0, f.info.Size())
	unpacked, compressed, err := source.Unpack(stored, filepath.Ext(f.Path))
	if err != nil {
		return nil, err
	}
	if !compressed {
		return watched{io.NopCloser(io.NewSectionReader(f.file, offset, f.info.Size()-offset)), ctx}, unpacked.Close()
	}
	text := watched{unpacked, ctx}
	if _, err := io.CopyN(io.Discard, text, offset); err != nil {
		return nil, errors.Join(err, text.Close())
	}
	return text, nil
}

// SectionOf finds the rows of a table. It gives an error that says why if the dump does not have them all.
func (f *File) SectionOf(name schema.Name) (*dump.Section, error) {
	section := f.Rows[name]
	if section == nil {
		section = f.Rows[schema.Name{Table: name.Table}]
	}
	switch {
	case f.Recoded:
		return nil, f.Fault(errors.New("the dump was saved with a byte order mark, which shows that a program has recoded its rows: make one with --result-file"))
	case section == nil:
		return nil, f.Fault(fmt.Errorf("the dump does not have the rows of %s", name))
	case section.Partial:
		return nil, f.Fault(fmt.Errorf("the dump has only chosen rows of %s, or has the table twice", name))
	}
	return section, nil
}

// Inserts reads the statements of a section.
type Inserts struct {
	*dump.Inserts
	file *File
	text io.Closer
}

// Inserts starts on a section. The caller must close the result.
func (f *File) Inserts(ctx context.Context, section *dump.Section) (*Inserts, error) {
	text, err := f.textFrom(ctx, section.Start)
	if err != nil {
		return nil, cmp.Or(f.checkUnchanged(), err)
	}
	return &Inserts{f.Dump.Inserts(text, section), f, text}, nil
}

// Next is that of dump.Inserts. It fails if the file has been written to since it was opened.
func (i *Inserts) Next(rows *dump.Rows) error {
	err := i.Inserts.Next(rows)
	if err != nil {
		return cmp.Or(i.file.checkUnchanged(), err)
	}
	return nil
}

// Close frees what unpacks the dump.
func (i *Inserts) Close() { _ = i.text.Close() } // It was only read.

func (f *File) checkUnchanged() error {
	if now, err := f.file.Stat(); err != nil || now.Size() != f.info.Size() || !now.ModTime().Equal(f.info.ModTime()) {
		return errors.New("the dump has changed since it was opened: start binlogsql again")
	}
	return nil
}
