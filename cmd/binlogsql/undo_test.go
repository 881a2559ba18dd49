package main

import (
	"slices"
	"strings"
	"testing"
)

func TestUndoPrintsAScriptOnlyWhenItSucceeds(t *testing.T) {
	for _, c := range []struct {
		args           []string
		status         int
		stdout, stderr string
	}{
		{[]string{"--where", "type = 'UPDATE'"}, 0, "UPDATE `hr`.`employees` SET `store_id` = 12 WHERE", ""},
		{[]string{"--where", "type = 'INSERT'"}, 1, "", "INSERT of hr.employees at binlog.000001:"},
		{[]string{"--where", "type = 'INSERT'", "--skip-conflicts"}, 0, "-- left out: INSERT", "warning: later changes overwrote 1"},
		{[]string{"--where", "type = 'INSERT'", "--skip-conflicts", "--strict"}, 1, "", "--strict"},
		{[]string{"--where", "TRUE", "--where", "FALSE"}, 2, "", "one --where"},
		{[]string{"--where", "type = 'UPDATE'"}, 0, "information_schema.triggers", ""},
		{[]string{"--where", "type = 'UPDATE'", "--fire-triggers", "--script-zone", "+09:00"}, 0, "time_zone = '+09:00'", ""},
		{[]string{"--where", "type = 'UPDATE'", "--columns", "store_id, typo"}, 1, "", `a column called "typo"`},
		{[]string{"--where", "type = 'UPDATE'", "--columns", "store_id"}, 0, "-- Only these columns: store_id", ""},
		{nil, 2, "", "one --where"},
	} {
		got := finish(t, program(t, append([]string{"undo", employees}, c.args...)...))
		if got.status != c.status || !strings.Contains(got.stdout, c.stdout) || !strings.Contains(got.stderr, c.stderr) ||
			strings.Contains(got.stdout, "COMMIT") != (c.status == 0) ||
			slices.Contains(c.args, "--fire-triggers") && strings.Contains(got.stdout, "information_schema.triggers") {
			t.Errorf("%q: %+v", c.args, got)
		}
	}
}
