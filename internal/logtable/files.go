package logtable

import (
	"context"

	"github.com/binlogsql/binlogsql/decoder"
	"github.com/binlogsql/binlogsql/internal/sqltype"
)

var firstInFile, lastInFile = recordTimes("its events", func(r *record) decoder.Span { return r.file.Times() })

var filesTable = Table{
	name: "files", comment: "One row for each log, whether or not the window reaches it",
	kind: recordRows, ignoresNotices: true,
	records: func(_ context.Context, s *Scan) (records []record, _ error) {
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
		Column{
			Name: "previous_gtids", Type: sqltype.LongText, Nullable: true, Comment: "GTIDs that it says came before it",
		}.perRecord(func(_ *reading, r *record) sqltype.Value { return nullIfEmpty(r.file.PreviousGTIDs()) }),
		Column{
			Name: "status", Type: sqltype.Word,
			Comment: "CLOSED; IN_USE; UNCLOSED, if whole but left by a crash or a relay's restart; TRUNCATED; DAMAGED; or UNSUPPORTED, if encrypted or in a format that is not read",
		}.perRecord(func(_ *reading, r *record) sqltype.Value { return sqltype.TextValue(string(r.file.Status())) }),
	},
}
