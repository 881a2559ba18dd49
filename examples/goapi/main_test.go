package main

import (
	"strings"
	"testing"
)

func TestExampleCountsChangesAndFindsTheMove(t *testing.T) {
	for _, variable := range []string{"XDG_CACHE_HOME", "HOME", "LocalAppData"} {
		t.Setenv(variable, t.TempDir())
	}
	var out strings.Builder
	if err := run(t.Context(), &out, []string{"../employees"}); err != nil {
		t.Fatal(err)
	}
	const want = `employees p0: 1
employees p1: 2
employees p2: 1
{"id": 4, "store_id": 12} moved from partition 2 to 1
`
	if out.String() != want {
		t.Errorf("got:\n%swant:\n%s", &out, want)
	}
}
