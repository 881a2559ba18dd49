package main

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/binlogsql/binlogsql/internal/mysqltest"
)

// TestTheIncidentIsMended replays the shop's week on a server, and runs there the scripts that the manual's page makes.
func TestTheIncidentIsMended(t *testing.T) {
	t.Parallel()
	server := mysqltest.Start(t, mysqltest.MySQL84)
	root := copyOfExamples(t)
	run := func(script []byte, err error) string {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		printed, err := server.Script(string(script))
		if err != nil {
			t.Fatal(err)
		}
		return printed
	}
	replay := func(arguments ...string) {
		t.Helper()
		printer := server.Client("mysqlbinlog", arguments...)
		printer.Dir = filepath.Join(root, "examples", "shop")
		run(printer.Output())
	}
	const amounts = "SELECT id, amount FROM shop.orders WHERE id <= ? ORDER BY id"
	replay("--stop-position=37986", "binlog.000001", "binlog.000002", "binlog.000003")
	monday := server.Rows(t, "SELECT * FROM shop.orders PARTITION (p0302) ORDER BY id")
	replay("--start-position=37986", "--stop-position=13331", "binlog.000003", "binlog.000004")
	earlier := strings.Replace(amounts, "?", server.Rows(t, "SELECT MAX(id) FROM shop.orders")[0][0], 1)
	before := server.Rows(t, earlier)
	replay("--start-position=13331", "binlog.000004")
	if reflect.DeepEqual(server.Rows(t, earlier), before) {
		t.Fatal("there is nothing to mend")
	}

	page, err := os.ReadFile("../../docs/incident.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, block := range fence.FindAllStringSubmatch(string(page), -1) {
		if err := runBlock(t, root, block[1], block[2]); err != nil {
			t.Fatal(err)
		}
	}
	for _, script := range []string{"undo.sql", "restore.sql"} {
		lines := strings.Split(strings.TrimSpace(run(os.ReadFile(filepath.Join(root, script)))), "\n")
		if last := lines[len(lines)-1]; !strings.Contains(string(page), "It prints `"+last+"`") {
			t.Errorf("%s prints %s", script, last)
		}
	}
	if got := server.Rows(t, earlier); !reflect.DeepEqual(got, before) {
		t.Errorf("the amounts are %.300v, and were %.300v", got, before)
	}
	if got := server.Rows(t, "SELECT * FROM shop.monday_orders ORDER BY id"); !reflect.DeepEqual(got, monday) {
		t.Errorf("Monday's orders are %.300v, and were %.300v", got, monday)
	}
}
