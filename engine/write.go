package engine

import (
	"errors"
	"io"

	"github.com/binlogsql/binlogsql/engine/internal/export"
	"github.com/binlogsql/binlogsql/engine/internal/xlsx"
)

var errNoResult = errors.New("the statement has no result to write")

// WriteParquet writes the rows that Next has not taken as a Parquet file, closes the result, and returns
// their number and Err. After an error, what it has written is no valid file.
func (r *Rows) WriteParquet(out io.Writer) (int64, error) {
	return r.write(func() (int64, error) { return export.WriteResult(out, r.rows) })
}

// XLSXOptions say how WriteXLSX lays out a sheet.
type XLSXOptions struct {
	// SkipColumnNames leaves out the header row.
	SkipColumnNames bool
}

// WriteXLSX is WriteParquet for a workbook with one sheet. A result that a sheet cannot hold is an error.
func (r *Rows) WriteXLSX(out io.Writer, options XLSXOptions) (int64, error) {
	return r.write(func() (int64, error) { return xlsx.Write(out, r.rows, !options.SkipColumnNames) })
}

func (r *Rows) write(write func() (int64, error)) (int64, error) {
	if len(r.columns) == 0 {
		return 0, errNoResult
	}
	count, err := write()
	_ = r.rows.Close() // The writer has reported the query's error, if it came that far.
	r.show(nil)
	return count, publicError(err)
}
