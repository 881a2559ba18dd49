//go:build unix

package main

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/binlogsql/binlogsql/internal/mysqltest"
)

// replay times replay against the server's own applier, which is fed the same log as its relay log.
func (b *bench) replay() error {
	fmt.Print("\n### Applying a whole log to an empty server\n\n" +
		"| | Relay log | `replay` | Ratio | Target | MB | `--lanes 1` | As SQL |\n|---|--:|--:|--:|--:|--:|--:|--:|\n")
	return errors.Join(b.replayOn(bulk, 1.5), b.replayOn(oltp, 8))
}

func (b *bench) replayOn(w workload, target float64) error {
	if !b.only.MatchString(w.name) {
		return nil
	}
	dir, err := b.logsOf(w)
	if err != nil {
		return err
	}
	middle, err := b.midpointOf(dir)
	if err != nil {
		return err
	}
	log, checksums := logsIn(dir)[0], "CHECKSUM TABLE "+strings.Join(tablesOf[w.name], ", ")
	var reference time.Duration
	var want string
	err = withReplica(log, nil, func(s *mysqltest.Server) error {
		start := time.Now()
		if err := apply(s, 4, middle.Last); err != nil {
			return err
		}
		reference = time.Since(start)
		want, err = s.Script(checksums)
		return err
	})
	// The last account may not send rows events.
	const accounts = "CREATE USER plain; GRANT CREATE, SELECT, INSERT, UPDATE, DELETE, TRIGGER ON *.* TO plain"
	var took [3]timing
	for i, way := range [...]struct{ user, lanes string }{{"root", "4"}, {"root", "1"}, {"plain", "4"}} {
		if err != nil {
			return err
		}
		err = withReplica(log, nil, func(s *mysqltest.Server) error {
			_, err := s.Script(accounts)
			if err == nil {
				took[i], err = b.once(job{args: []string{b.binary, "replay", "--no-defaults", "--target", s.Address(way.user), "--lanes", way.lanes, dir}}, nil)
			}
			if got, failure := s.Script(checksums); err == nil && (failure != nil || got != want) {
				return fmt.Errorf("the checksums are %q, and the replica's %q", got, want)
			}
			return err
		})
	}
	if ratio := reference.Seconds() / took[0].seconds; err == nil {
		fmt.Printf("| %s | %.1f | %.1f | %.1f | at least %s | %d | %.1f | %.1f |\n", w.name, reference.Seconds(), took[0].seconds, ratio,
			b.verdict(target, ratio >= target), took[0].megabytes, took[1].seconds, took[2].seconds)
	}
	return err
}
