package main

import (
	"strings"
	"testing"
)

func TestEachPartitionSeesItsHalfOfTheMove(t *testing.T) {
	for _, variable := range []string{"XDG_CACHE_HOME", "HOME", "LocalAppData"} {
		t.Setenv(variable, t.TempDir())
	}
	var out strings.Builder
	if err := run(t.Context(), &out, []string{"../employees"}); err != nil {
		t.Fatal(err)
	}
	const want = `hr.employees p0: +1 rows, lastly INSERT {"id": 1, "store_id": 2}
hr.employees p1: +2 rows, lastly MOVE_IN {"id": 4, "store_id": 8}
hr.employees p2: +0 rows, lastly MOVE_OUT {"id": 4, "store_id": 12}
`
	if out.String() != want {
		t.Errorf("got:\n%swant:\n%s", &out, want)
	}
}
