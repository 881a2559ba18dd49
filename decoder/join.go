package decoder

import (
	"context"
	"path"
	"slices"
	"strings"

	"github.com/binlogsql/binlogsql/decoder/event"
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
		if earlier == nil || !goesOn(ctx, earlier.Files[len(earlier.Files)-1], s.Files[0], head) {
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
