package logtable

import (
	"context"
	"fmt"
	"slices"

	"github.com/binlogsql/binlogsql/decoder"
	"github.com/binlogsql/binlogsql/internal/sqltype"
)

// fileRecord is a row of the table files. Its file is nil if no column needs more than the log's first events.
type fileRecord struct {
	name, serverVersion, previousGTIDs string
	size                               int64
	file                               *decoder.File
}

var (
	firstInFile, lastInFile = recordTimes("its events", func(r *record) decoder.Span { return r.file.Times() })

	fileSize = recordCount("size", "Bytes, after inflating an archive", func(r *record) int64 { return r.size })
)

var filesTable = Table{
	name: "files", comment: "One row for each log, whether or not the window reaches it",
	kind: recordRows, ignoresNotices: true, recordsOfListing: listedFiles,
	records: func(_ context.Context, s *Scan) (records []record, _ error) {
		for _, f := range s.snapshot.Files() {
			records = append(records, record{fileRecord: fileRecord{f.Name, f.ServerVersion(), f.PreviousGTIDs(), f.Size(), f}})
		}
		return records, nil
	},
	columns: []*Column{
		recordOf(fileName, func(r *record) string { return r.name }),
		fileSize,
		recordText("server_version", "Version of the server that wrote it", func(r *record) string { return r.serverVersion }),
		firstInFile.needingAllLogs(), lastInFile.needingAllLogs(),
		Column{
			Name: "previous_gtids", Type: sqltype.LongText, Nullable: true, Comment: "GTIDs that it says came before it",
		}.perRecord(func(_ *reading, r *record) sqltype.Value { return nullIfEmpty(r.previousGTIDs) }),
		Column{
			Name: "status", Type: sqltype.Word, needsAllLogs: true,
			Comment: "CLOSED; IN_USE; UNCLOSED, if whole but left by a crash or a relay's restart; TRUNCATED; DAMAGED; or UNSUPPORTED, if encrypted and without `--keyring`, or in a format that is not read",
		}.perRecord(func(_ *reading, r *record) sqltype.Value { return sqltype.TextValue(string(r.file.Status())) }),
	},
}

// listedFiles makes the rows without summaries.
func listedFiles(ctx context.Context, s *Scan, listing *decoder.Listing) (records []record, _ error) {
	needsOpenings := slices.ContainsFunc(s.columns, func(c *Column) bool { return !c.isFile && c != fileSize })
	if needsOpenings {
		if err := listing.Place(ctx); err != nil {
			return nil, err
		}
	}
	for _, log := range listing.All() {
		if !s.admitsFile(log.Name) {
			continue
		}
		f := fileRecord{name: log.Name}
		if needsOpenings {
			f.serverVersion, f.previousGTIDs = log.ServerVersion(), log.PreviousGTIDs()
		}
		if slices.Contains(s.columns, fileSize) {
			var err error
			if f.size, err = log.Bytes.Size(ctx); err != nil {
				return nil, fmt.Errorf("%s: %w", log.Name, err)
			}
		}
		records = append(records, record{fileRecord: f})
	}
	return records, nil
}
