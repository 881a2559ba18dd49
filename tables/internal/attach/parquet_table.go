package attach

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/binlogsql/binlogsql/internal/parallel"
	"github.com/binlogsql/binlogsql/internal/scan"
	"github.com/binlogsql/binlogsql/internal/sqltype"
	"github.com/binlogsql/binlogsql/internal/vector"
)

// parquetTable is one Parquet file, or those of a folder, with their columns united by name.
type parquetTable struct {
	name, path string
	files      []*parquetFile
	groups     []*rowGroup
	columns    []column
	described  []scan.Column
}

// columnSource is where a file has a column of the table.
type columnSource struct {
	field *field
	// constant is its value in every row if there is no field: that of a folder's key, or NULL.
	constant sqltype.Value
}

func (l *loader) loadParquet(name, path string, several bool) (scan.Table, error) {
	t := &parquetTable{name: name, path: path}
	if err := t.readFooters(l, several); err != nil {
		return nil, err
	}
	if err := t.unite(l); err != nil {
		return nil, err
	}
	if err := t.selectRows(l); err != nil {
		return nil, err
	}
	if err := t.keepUnfitAsText(l); err != nil {
		return nil, err
	}
	t.described = describe(t.columns)
	return t, nil
}

func (t *parquetTable) Name() string           { return t.name }
func (t *parquetTable) Columns() []scan.Column { return t.described }

func (t *parquetTable) readFooters(l *loader, several bool) (err error) {
	files := make([]listed, 1)
	if several {
		files, err = l.listFiles(t.path)
	} else {
		files[0].content, err = openContent(l.ctx, l.Store, t.path, nil)
	}
	if err != nil {
		return err
	}
	t.files = make([]*parquetFile, len(files))
	known := &schemas{known: map[string]*field{}}
	err = parallel.Each(l.ctx, parallel.Work{Parts: len(files), Threads: l.threads}, func(_ context.Context, next func() (int, bool)) (err error) {
		for i, more := next(); more; i, more = next() {
			if t.files[i], err = readFooter(l.meter, files[i], known); errors.Is(err, errNoFooter) && !strings.HasSuffix(files[i].name, ".parquet") && several {
				return fmt.Errorf("%s is no Parquet file; attach a pattern that leaves it out, such as 'FOLDER/**/*.parquet'", files[i].name)
			} else if err != nil {
				return files[i].fault(err)
			}
		}
		return nil
	})
	for i := 0; i < len(files) && err == nil; i++ {
		for g := range t.files[i].groups {
			t.groups = append(t.groups, &t.files[i].groups[g])
		}
	}
	return err
}

// fault names the file, if it is one of several.
func (f listed) fault(err error) error {
	if f.name == "" {
		return err
	}
	return inFile(f.name, err)
}

// selectRows applies ?rows and ?totals. Programs write Parquet for programs, so totals are sought only if that is asked for.
func (t *parquetTable) selectRows(l *loader) error {
	before := int64(0)
	for _, g := range t.groups {
		if g.from = min(max(int64(l.opts.firstRow)-1-before, 0), g.rows); l.opts.lastRow != 0 {
			g.to = min(max(int64(l.opts.lastRow)-before, g.from), g.rows)
		}
		before += g.rows
	}
	if l.opts.totals != dropRows {
		return nil
	}
	own := *l
	own.opts.firstRow, own.opts.lastRow = 0, 0
	n, err := (&report{loader: &own, pieces: len(t.groups), read: func(i int) (*grid, error) { return t.gridOf(l, t.groups[i]) }, named: true, native: true}).inspect()
	for i := 0; i < len(t.groups) && err == nil; i++ {
		for _, place := range n.kept[i].Dropped {
			t.groups[i].dropped = append(t.groups[i].dropped, int32(t.groups[i].from)+place)
		}
	}
	return err
}

// gridOf reads a row group as text.
func (t *parquetTable) gridOf(l *loader, group *rowGroup) (*grid, error) {
	g, s := &grid{memory: scratch{meter: l.meter}}, &parquetScan{table: t, groups: []*rowGroup{group}}
	for _, c := range t.columns {
		if c.Reading.Form != asBytes {
			c.Reading = anyText
		}
		s.columns, g.keys = append(s.columns, c), append(g.keys, key{name: c.Name})
	}
	reader := s.NewReader()
	defer reader.Close()
	return g, reader.Read(l.ctx, 0, func(batch *vector.Batch) error {
		columns, err := batch.Columns(len(t.columns))
		for i := 0; i < len(batch.Rows) && err == nil; i++ {
			r := row{number: int(group.first+group.from) + len(g.rows) + 1, place: int32(len(g.rows))}
			for _, v := range columns {
				r.cells = append(r.cells, v.Value(batch.Rows[i]).Clone().Text)
			}
			g.rows, err = append(g.rows, r), g.memory.grow(r.size())
		}
		return err
	})
}

// keepUnfitAsText makes text of each column with a value that its MySQL type could not hold. Only
// the row groups for which the footer leaves that open are read.
func (t *parquetTable) keepUnfitAsText(l *loader) error {
	var files []*content
	for _, file := range t.files {
		files = append(files, file.content)
	}
	var doubted []*parquetScan
	for _, c := range t.columns {
		s := &parquetScan{table: t, columns: []column{c}}
		for _, g := range t.groups {
			if f := g.file.sources[c.Place].field; f != nil && f.flat() && !c.Reading.isTextual() && f.scalar.mayNotFit(g.chunks[f.firstLeaf]) {
				s.groups = append(s.groups, g)
			}
		}
		if s.groups != nil {
			doubted = append(doubted, s)
		}
	}
	if doubted == nil {
		return nil
	}
	unfit, err := remember(l, files, func() (places []int, _ error) {
		for _, s := range doubted {
			if err := s.readThrough(l); errors.Is(err, errUnfit) {
				places = append(places, s.columns[0].Place)
			} else if err != nil {
				return nil, cmp.Or(errors.Unwrap(err), err) // Load names the table again.
			}
		}
		return places, nil
	})
	for _, place := range unfit {
		t.columns[place].becomeText(t.files)
	}
	return err
}

func (c *column) becomeText(files []*parquetFile) {
	for _, file := range files {
		if source := &file.sources[c.Place]; source.field == nil && !source.constant.IsNull() {
			source.constant = sqltype.TextValue(c.Reading.typ().Format(source.constant, time.UTC))
		}
	}
	c.Reading = reading{Form: asText}
}

func (s *parquetScan) readThrough(l *loader) error {
	return parallel.Each(l.ctx, parallel.Work{Parts: s.Parts(), Threads: l.threads}, func(ctx context.Context, next func() (int, bool)) (err error) {
		reader := s.NewReader()
		defer reader.Close()
		for part, more := next(); more && err == nil; part, more = next() {
			err = reader.Read(ctx, part, func(batch *vector.Batch) error {
				_, err := batch.Column(0)
				return err
			})
		}
		return err
	})
}
