package tables

import (
	"github.com/dolthub/go-mysql-server/sql"

	"github.com/binlogsql/binlogsql/decoder"
	"github.com/binlogsql/binlogsql/internal/sqltype"
)

var firstInFile, lastInFile = recordTimes("its events", func(r *record) decoder.Span { return r.file.Times() })

var filesTable = Table{
	name: "files", comment: "One row for each log, whether or not the window reaches it",
	kind: recordRows, ignoresNotices: true,
	records: func(_ *sql.Context, s *Scan) (records []record, _ error) {
		for _, f := range s.snapshot.Files() {
			records = append(records, record{file: f})
		}
		return records, nil
	},
	columns: []*Column{
		recordOf(fileName, func(r *record) string { return r.file.Name }),
		recordCount("size", "Bytes, after inflating an archive", func(r *record) int64 { return r.file.Size() }),
		recordText("server_version", "Version of the server that wrote it", func(r *record) string { return r.file.ServerVersion() }),
		firstInFile, lastInFile,
		{
			Name: "previous_gtids", Type: sqltype.LongText, Nullable: true, Scope: PerRow, Comment: "GTIDs that it says came before it",
			Value: func(r *Reader) any { return nullIfEmpty(r.record.file.PreviousGTIDs()) },
		},
		{
			Name: "status", Type: sqltype.Word, Scope: PerRow,
			Comment: "CLOSED; IN_USE; UNCLOSED, if whole but left by a crash or a relay's restart; TRUNCATED; DAMAGED; or UNSUPPORTED, if encrypted or in a format that is not read",
			Value:   func(r *Reader) any { return string(r.record.file.Status()) },
		},
	},
}
