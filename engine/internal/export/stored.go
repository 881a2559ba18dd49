package export

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math/big"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/cockroachdb/apd/v3"
	"github.com/parquet-go/parquet-go"

	"github.com/binlogsql/binlogsql/engine/internal/export/columnar"
	"github.com/binlogsql/binlogsql/internal/fault"
	"github.com/binlogsql/binlogsql/internal/sqltype"
)

// fileName matches the files that an export writes. Any others in its folders are left alone.
var fileName = regexp.MustCompile(`^[0-9a-f]{16}\.parquet$`)

// children are the paths of the entries of a folder that match. A folder that is gone has none.
func (r root) children(dir string, matches func(name string) bool) (paths []string, _ error) {
	entries, err := fs.ReadDir(r.FS(), dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, entry := range entries {
		if matches(entry.Name()) {
			paths = append(paths, path.Join(dir, entry.Name()))
		}
	}
	return paths, err
}

func hasKey(key string) func(string) bool {
	return func(name string) bool { return strings.HasPrefix(name, key) }
}

// filesOf lists the files of a table's folder, in log order. It may stop once it has enough.
func (r root) filesOf(table string, enough int) (files []string, _ error) {
	partitions, err := r.children(table, hasKey(partitionKey))
	for i := 0; i < len(partitions) && len(files) < enough && err == nil; i++ {
		var more []string
		more, err = r.children(partitions[i], fileName.MatchString)
		files = append(files, more...)
	}
	slices.SortFunc(files, func(a, b string) int { return strings.Compare(path.Base(a), path.Base(b)) })
	return files, err
}

// read opens one of the export's files for as long as use runs.
func (r root) read(name string, use func(*columnar.Stored) error) error {
	file, err := r.Open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	err = func() (err error) {
		defer fault.CatchBadInput(&err, func(cause error) error { return fmt.Errorf("the file is damaged: %w", cause) })
		stored, err := columnar.Open(file, info.Size())
		if err != nil {
			return err
		}
		return use(stored)
	}()
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}

func (r root) readEach(ctx context.Context, files []string, use func(*columnar.Stored) error) error {
	for _, file := range files {
		if err := cmp.Or(r.read(file, use), ctx.Err()); err != nil {
			return err
		}
	}
	return nil
}

// rewrite stages a copy of a file that has other fields, and waits until it is on disk.
func (r root) rewrite(ctx context.Context, stored *columnar.Stored, staged string, fields []columnar.Field) error {
	file, err := r.OpenFile(staged, os.O_WRONLY|os.O_CREATE|os.O_EXCL, filePermission)
	if err != nil {
		return err
	}
	buffered := bufio.NewWriterSize(file, 64<<10)
	if err = stored.Rewrite(ctx, buffered, fields, converter); err == nil {
		err = errors.Join(buffered.Flush(), file.Sync())
	}
	return errors.Join(err, file.Close())
}

func converter(from, to columnar.Field) func(*columnar.Column, parquet.Value) error {
	t := typeOf(from)
	write, isDate := newValueWriter(t, to), t.Class() == sqltype.Datetime
	// A file does not say how many decimals of a second its column had, so text gets all of them or none.
	writeWholeSeconds := newValueWriter(sqltype.Type{Kind: t.Kind}, to)
	return func(column *columnar.Column, stored parquet.Value) error {
		switch {
		case stored.IsNull():
			column.Null(1)
		case to.Type == columnar.DateTime:
			column.Micros(microsOf(from, stored))
		case isDate && microsOf(from, stored)%1e6 == 0:
			writeWholeSeconds(column, valueOf(from, t, stored))
		case !write(column, valueOf(from, t, stored)):
			return fmt.Errorf("column %s cannot be widened to hold %s", from.Name, t.Format(valueOf(from, t, stored), time.UTC))
		}
		return nil
	}
}

func microsOf(f columnar.Field, v parquet.Value) int64 {
	if f.Type == columnar.Date {
		return int64(v.Int32()) * 86400e6
	}
	return v.Int64()
}

// typeOf is the SQL type that holds all that a field can.
func typeOf(f columnar.Field) sqltype.Type {
	return [...]sqltype.Type{
		columnar.Int: sqltype.Int64, columnar.Uint: sqltype.Uint64, columnar.Float: sqltype.Float32, columnar.Double: sqltype.Float64,
		columnar.Decimal:     sqltype.DecimalType(f.Precision-f.Scale, f.Scale),
		columnar.WideDecimal: sqltype.DecimalType(f.Precision-f.Scale, f.Scale),
		columnar.Date:        sqltype.DateOnly, columnar.DateTime: sqltype.DatetimeType(6), columnar.Instant: sqltype.TimestampType(6),
		columnar.Text: sqltype.LongText, columnar.Bytes: sqltype.LongBlob,
	}[f.Type]
}

// valueOf reads a value that is not NULL as one of t, which is typeOf(f).
func valueOf(f columnar.Field, t sqltype.Type, v parquet.Value) sqltype.Value {
	switch f.Type {
	case columnar.WideDecimal:
		unscaled := new(big.Int).SetBytes(v.ByteArray())
		if unscaled.BitLen() == 128 { // Negative, in two's complement.
			unscaled.Sub(unscaled, new(big.Int).Lsh(big.NewInt(1), 128))
		}
		return t.DecimalValue(apd.NewWithBigInt(new(apd.BigInt).SetMathBigInt(unscaled), int32(-f.Scale)))
	case columnar.Float:
		return sqltype.DoubleValue(float64(v.Float()))
	case columnar.Double:
		return sqltype.DoubleValue(v.Double())
	case columnar.Date, columnar.DateTime:
		return sqltype.DateOfTime(time.UnixMicro(microsOf(f, v)).UTC()).Value()
	case columnar.Text, columnar.Bytes:
		return sqltype.BytesValue(v.ByteArray())
	}
	return sqltype.WordValue(v.Int64())
}
