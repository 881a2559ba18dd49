package decoder

import (
	"context"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/binlogsql/binlogsql/decoder/event"
	"github.com/binlogsql/binlogsql/internal/logfile"
	"github.com/binlogsql/binlogsql/internal/source"
)

// joinSeries makes one series of those that are parts of one server's run, as an
// archive folder and the datadir are.
func joinSeries(ctx context.Context, listed []source.Series) ([]source.Series, error) {
	if len(listed) < 2 {
		return listed, nil
	}
	listed = slices.Clone(listed)
	byNumber := make([]*source.Series, len(listed))
	for i := range listed {
		byNumber[i] = &listed[i]
	}
	slices.SortStableFunc(byNumber, func(a, b *source.Series) int { return a.Files[0].Number - b.Files[0].Number })
	type run struct {
		stem   string
		server uint32
	}
	latest := map[run]*source.Series{}
	for _, s := range byNumber {
		head := headOf(ctx, s.Files[0])
		key := run{stem(s.Files[0].Name), head.ServerID}
		earlier := latest[key]
		if earlier != nil && overlaps(ctx, earlier, s) {
			*earlier, *s = merged(earlier, s), source.Series{}
			continue
		}
		if earlier == nil || !goesOn(ctx, lastOf(earlier), s.Files[0], head) {
			latest[key] = s
			continue
		}
		s.Files, s.Warnings = slices.Concat(earlier.Files, s.Files), slices.Concat(earlier.Warnings, s.Warnings)
		*earlier, *s = *s, source.Series{}
	}
	return slices.DeleteFunc(listed, func(s source.Series) bool { return s.Files == nil }), context.Cause(ctx)
}

// goesOn tells whether a file with the same name and server id as last is a later one of that server's.
func goesOn(ctx context.Context, last, next source.File, head event.Head) bool {
	// Many servers keep the default id, so there the numbers must meet.
	const defaultServerID = 1
	began := headOf(ctx, last).Timestamp
	return began != 0 && began <= head.Timestamp &&
		(last.Number+1 == next.Number || last.Number < next.Number && head.ServerID != defaultServerID)
}

func lastOf(s *source.Series) source.File { return s.Files[len(s.Files)-1] }

// overlaps tells whether two series have copies of the same logs, as an archive and its server have for as long as that
// keeps them. One must be a server's own, or else the later must start and end later.
func overlaps(ctx context.Context, earlier, later *source.Series) bool {
	first := later.Files[0]
	i := slices.IndexFunc(earlier.Files, func(f source.File) bool { return f.Number == first.Number })
	var fits bool
	switch {
	case i < 0, earlier.OnServer && later.OnServer:
	case earlier.OnServer:
		fits = lastOf(later).Number <= lastOf(earlier).Number
	case later.OnServer:
		fits = lastOf(earlier).Number <= lastOf(later).Number
	default:
		fits = i > 0 && !endsBefore(ctx, lastOf(later), lastOf(earlier))
	}
	if !fits {
		return false
	}
	alike, _ := logfile.StartAlike(ctx, earlier.Files[i].Bytes, first.Bytes) // A fault there is for the reading of it to report.
	return alike
}

func endsBefore(ctx context.Context, a, b source.File) bool {
	if a.Number != b.Number {
		return a.Number < b.Number
	}
	own, err := a.Bytes.Size(ctx)
	other, otherErr := b.Bytes.Size(ctx)
	return own < other || err != nil || otherErr != nil
}

// merged has each log of two series that overlap once. It takes that of the server, or of the series that goes on
// further, since an archiver may have copied a log that was still open. A copy of the same size spares the server.
func merged(earlier, later *source.Series) source.Series {
	whole, other := *later, earlier
	if earlier.OnServer && !later.OnServer {
		whole, other = *earlier, later
	}
	byNumber := map[int]source.File{}
	for _, f := range other.Files {
		byNumber[f.Number] = f
	}
	for i, f := range whole.Files {
		if copied, found := byNumber[f.Number]; !found || i == len(whole.Files)-1 || copied.Bytes.Info().StoredSize != f.Bytes.Info().StoredSize {
			byNumber[f.Number] = f
		}
	}
	whole.Files = slices.SortedFunc(maps.Values(byNumber), func(a, b source.File) int { return a.Number - b.Number })
	whole.Warnings = slices.Concat(earlier.Warnings, later.Warnings)
	return whole
}

// headOf is zero for a file that cannot be read, which its summary reports.
func headOf(ctx context.Context, f source.File) event.Head {
	o, err := readOpening(ctx, f.Bytes)
	if err != nil {
		return event.Head{}
	}
	return o.head
}

// stem is a log's name without its folder and number.
func stem(name string) string { return strings.TrimRight(path.Base(name), "0123456789") }
