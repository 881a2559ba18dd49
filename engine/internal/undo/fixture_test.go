package undo_test

import (
	"cmp"
	"flag"
	"fmt"
	"hash/crc32"
	"slices"
	"strings"
	"testing"

	"github.com/binlogsql/binlogsql/engine"
	"github.com/binlogsql/binlogsql/internal/enginetest"
	"github.com/binlogsql/binlogsql/internal/mysqltest"
)

// bench is a real server, and the options with which its logs are read.
type bench struct {
	*mysqltest.Server
	options     engine.Options
	undoOptions engine.UndoOptions
	// login has the client's options for another account than root.
	login []string
	// account is another than root, for an undo on the server.
	account string
}

func start(t *testing.T, version mysqltest.Version, options ...string) *bench {
	t.Helper()
	b := &bench{Server: mysqltest.Start(t, version, options...)}
	b.options.Sources = []string{b.LogDir}
	return b
}

// run gives a subtest an empty database d, and logs that begin with its creation.
func (b *bench) run(t *testing.T, name string, test func(*testing.T, *bench)) {
	t.Run(name, func(t *testing.T) {
		b.Exec(t, mysqltest.RandomSession, "SET binlog_format = ROW, binlog_row_image = FULL", "DROP DATABASE IF EXISTS d", "DROP DATABASE IF EXISTS binlogsql")
		b.ResetLogs(t)
		b.Exec(t, "CREATE DATABASE d CHARACTER SET utf8mb4", "USE d")
		own := *b
		test(t, &own)
	})
}

func (b *bench) logsCascades() bool { return b.Version == mysqltest.MySQL96 }

// mistake runs statements as one transaction, and gives the condition that selects it.
func (b *bench) mistake(t *testing.T, statements ...string) string {
	t.Helper()
	at := b.Place(t)
	b.Exec(t, "BEGIN")
	b.Exec(t, statements...)
	b.Exec(t, "COMMIT")
	return "transaction_id = '" + at + "'"
}

type outcome struct {
	script, warnings string
	// left lists the rows that an undo on the server has left.
	left   string
	result engine.UndoResult
	err    error
}

func (b *bench) try(t *testing.T, where string, skipConflicts bool) (o outcome) {
	t.Helper()
	var script strings.Builder
	options := b.undoOptions
	options.Where, options.SkipConflicts = where, skipConflicts
	options.Warn = func(warnings ...string) { o.warnings = strings.Join(warnings, "\n") }
	o.result, o.err = enginetest.Open(t, b.options).Undo(t.Context(), &script, options)
	o.script = script.String()
	return o
}

// tryLive is try on the server itself.
func (b *bench) tryLive(t *testing.T, where string, skipConflicts bool) (o outcome) {
	t.Helper()
	options := b.undoOptions
	options.Where, options.SkipConflicts = where, skipConflicts
	options.Warn = func(warnings ...string) { o.warnings = strings.Join(warnings, "\n") }
	options.Left = func(row string) { o.left += row + "\n" }
	target := engine.Target{Address: b.Address(cmp.Or(b.account, "root")), Remote: engine.RemoteOptions{NoDefaults: true}}
	o.result, o.err = enginetest.Open(t, b.options).UndoOn(t.Context(), target, options)
	return o
}

// live undoes on the server, skipping conflicts if any are expected.
func (b *bench) live(t *testing.T, where string, want engine.UndoResult, left ...string) {
	t.Helper()
	o := b.tryLive(t, where, want.Skipped > 0)
	if o.err != nil || o.result != want {
		t.Fatalf("got %+v and %v, want %+v; left:\n%s", o.result, o.err, want, o.left)
	}
	contains(t, o.left, left...)
}

func (b *bench) script(t *testing.T, where string) outcome {
	t.Helper()
	o := b.try(t, where, false)
	if o.err != nil {
		t.Fatal(o.err)
	}
	return o
}

// undo writes a script and runs it.
func (b *bench) undo(t *testing.T, where string) outcome {
	t.Helper()
	o := b.script(t, where)
	b.apply(t, o.script)
	return o
}

func (b *bench) apply(t *testing.T, script string) {
	t.Helper()
	printed, err := b.client(script)
	if err != nil {
		t.Fatalf("%v: %s%s", err, printed, blamed(script, printed))
	}
	contains(t, printed, "changes undone: ")
}

// blamed is the line of a script that the client's error names.
func blamed(script, printed string) string {
	var number int
	_, after, _ := strings.Cut(printed, " at line ")
	_, _ = fmt.Sscanf(after, "%d", &number) // With no number there is no line.
	return strings.Split("\n"+script, "\n")[number]
}

func (b *bench) client(script string, options ...string) (string, error) {
	cmd := b.Client("mysql", slices.Concat(b.login, options, []string{"--batch"})...)
	cmd.Stdin = strings.NewReader(script)
	printed, err := cmd.CombinedOutput()
	return string(printed), err
}

func (b *bench) refuses(t *testing.T, where string, reasons ...string) {
	t.Helper()
	o := b.try(t, where, false)
	if o.err == nil || o.script != "" {
		t.Fatalf("no refusal (%v); the script is:\n%s", o.err, o.script)
	}
	contains(t, o.err.Error(), reasons...)
}

func (b *bench) holds(t *testing.T, query, want string) {
	t.Helper()
	if got := enginetest.Text(b.Rows(t, query)); got != want {
		t.Errorf("%s\ngot:\n%.2000s\nwant:\n%.2000s", query, got, want)
	}
}

func (b *bench) checksum(t *testing.T, tables string) string {
	t.Helper()
	if b.Version != mysqltest.MySQL57 {
		return enginetest.Text(b.Rows(t, "CHECKSUM TABLE "+tables))
	}
	// 5.7's checksum does not follow the values of a JSON column.
	var rows []string
	for table := range strings.SplitSeq(tables, ", ") {
		for _, cells := range b.Rows(t, "SELECT * FROM "+table) {
			rows = append(rows, fmt.Sprintf("%q", cells))
		}
	}
	slices.Sort(rows)
	return fmt.Sprint(crc32.ChecksumIEEE([]byte(strings.Join(rows, "\n"))))
}

func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in:\n%.3000s", part, text)
		}
	}
}

var seedFlag = flag.Uint64("seed", 1, "seed of the random tables and changes")

func seed() uint64 { return *seedFlag * 10 }
