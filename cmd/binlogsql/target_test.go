package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/binlogsql/binlogsql/internal/mysqltest"
)

func TestCommandsThatWriteCheckTheirFlagsFirst(t *testing.T) {
	const target = "mysql://nobody@127.0.0.1:1"
	for _, c := range []struct {
		args    []string
		status  int
		message string
	}{
		{[]string{"replay"}, 2, "with --target"},
		{[]string{"replay", "--target", target, "--lanes", "0"}, 2, "at least 1"},
		{[]string{"replay", "--target", target, "--lanes", "65"}, 1, "from 1 to 64"},
		{[]string{"replay", "--target", target, "--rewrite-db", "hr"}, 2, "FROM=TO"},
		{[]string{"replay", "--target", target, "--rewrite-db", "hr=mysql"}, 1, "another name that it can have"},
		{[]string{"replay", "--target", target, "--follow", "--to", "now"}, 1, "leave out --to"},
		{[]string{"replay", "--target", target, "--session-zone", "Asia/Tokyo"}, 1, "not an offset"},
		{[]string{"replay", "--target", target, "--where", "1) OR (1"}, 1, "one SQL expression"},
		{[]string{"replay", "--target", target + "/hr"}, 1, "must name no database"},
		{[]string{"undo", "--target", target, "--where", "1) OR (1"}, 1, "one SQL expression"},
		{[]string{"undo", "--target", "mysql://nobody:hunter2@127.0.0.1:1", "--where", "TRUE"}, 1, "must not hold a password"},
	} {
		got := finish(t, program(t, append(c.args, "--no-defaults", employees)...))
		if got.status != c.status || !strings.Contains(got.stderr, c.message) || strings.Contains(got.stderr, "hunter2") {
			t.Errorf("%q: %+v", c.args, got)
		}
	}
}

// The shop's week is replayed by processes that are killed, and its mistake is then undone there.
func TestReplayAndUndoOnAServer(t *testing.T) {
	t.Parallel()
	const shop, mistake = "../../examples/shop", "transaction_id = 'binlog.000004:13331'"
	server := mysqltest.Start(t, mysqltest.MySQL84)
	printer := server.Client("mysqlbinlog", "--rewrite-db=shop->expected", "binlog.000001", "binlog.000002", "binlog.000003", "binlog.000004")
	printer.Dir = shop
	script, err := printer.Output()
	if err == nil {
		_, err = server.Script(strings.Replace(string(script), "CREATE DATABASE shop", "CREATE DATABASE expected", 1))
	}
	options := filepath.Join(t.TempDir(), "target.cnf")
	if err != nil || os.WriteFile(options, []byte("[client]\npassword = secret\n"), 0o600) != nil {
		t.Fatal(err)
	}
	server.Exec(t, "CREATE USER admin IDENTIFIED BY 'secret'", "GRANT ALL ON *.* TO admin")
	target := []string{"--target", server.Address("admin"), "--target-defaults-file", options, shop}
	for tries := range 4 {
		cmd := program(t, append([]string{"replay"}, target...)...)
		if err := cmd.Start(); err != nil {
			t.Fatal(err)
		}
		time.Sleep(time.Duration(100+40*tries) * time.Millisecond)
		_, _ = cmd.Process.Kill(), cmd.Wait() // It may have finished.
	}
	if got := finish(t, program(t, append([]string{"replay"}, target...)...)); got.status != 0 || !strings.Contains(got.stderr, "the target has all up to binlog.000004:60251") {
		t.Fatalf("%+v", got)
	}
	for _, table := range server.Rows(t, "SHOW TABLES FROM expected") {
		if sums := server.Rows(t, "CHECKSUM TABLE shop."+table[0]+", expected."+table[0]); sums[0][1] != sums[1][1] {
			t.Errorf("the checksums differ: %q", sums)
		}
	}

	undo := append([]string{"undo", "--where", mistake}, target...)
	server.Exec(t, "UPDATE shop.orders SET amount = 12.5 WHERE id = 911")
	if got := finish(t, program(t, undo...)); got.status != 1 || !strings.Contains(got.stderr, "rows restored: 0;") || !strings.Contains(got.stderr, "amount is 12.50") {
		t.Errorf("all or nothing: %+v", got)
	}
	got := finish(t, program(t, append(undo, "--skip-conflicts")...))
	if got.status != 1 || strings.Count(got.stdout, "\n") != 1 || !strings.Contains(got.stdout, "amount is 12.50") || !strings.Contains(got.stderr, "rows restored: 616; already as before: 0; left: 1") {
		t.Errorf("skipping conflicts: %+v", got)
	}
	server.Exec(t, "UPDATE shop.orders JOIN expected.orders e USING (id) SET shop.orders.amount = e.amount WHERE id = 911")
	if got := finish(t, program(t, undo...)); got.status != 0 || !strings.Contains(got.stderr, "rows restored: 1; already as before: 616; left: 0") {
		t.Errorf("once more: %+v", got)
	}
}
