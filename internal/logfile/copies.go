package logfile

import (
	"bytes"
	"context"

	"github.com/binlogsql/binlogsql/decoder/event"
)

// StartAlike tells whether two logs of one name are copies, perhaps taken at different lengths. Their first
// bytes hold times, ids and checksums that no other log shares.
func StartAlike(ctx context.Context, a, b Log) (bool, error) {
	const compared = 4 << 10
	var starts [2][]byte
	for i, log := range []Log{a, b} {
		var err error
		if starts[i], err = log.Start(ctx, compared); err != nil {
			return false, err
		}
		event.ClearInUse(starts[i], 0)
	}
	return bytes.HasPrefix(starts[0], starts[1]) || bytes.HasPrefix(starts[1], starts[0]), nil
}
