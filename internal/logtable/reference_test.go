package logtable

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
)

var update = flag.Bool("update", false, "rewrite the reference in docs/tables.md")

const referenceMark = "<!-- From here on: go test ./internal/logtable -run Reference -update -->\n"

func reference() string {
	var b strings.Builder
	for _, table := range builtIn() {
		fmt.Fprintf(&b, "\n### %s\n\n%s.\n", table.name, table.comment)
		columns := table.columns
		if table.name != changesTable.name && len(columns) >= len(changeColumns) && slices.Equal(columns[:len(changeColumns)], changeColumns) {
			columns = columns[len(changeColumns):]
			b.WriteString("It has the columns of `changes`" + map[bool]string{true: ".\n", false: ", and:\n"}[len(columns) == 0])
		}
		if len(columns) > 0 {
			b.WriteString("\n| Column | Type | Meaning |\n|---|---|---|\n")
		}
		for _, c := range columns {
			typ, _, _ := strings.Cut(c.Type.String(), " ")
			fmt.Fprintf(&b, "| `%s` | %s | %s |\n", c.Name, strings.Replace(typ, "(1024)", "", 1), c.Comment)
		}
	}
	return b.String()
}

func TestTheReferenceIsThatOfTheDeclarations(t *testing.T) {
	const path = "../../docs/tables.md"
	page, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	prose, listed, _ := strings.Cut(string(page), referenceMark)
	if *update {
		if err := os.WriteFile(path, []byte(prose+referenceMark+reference()), 0o644); err != nil {
			t.Fatal(err)
		}
	} else if listed != reference() {
		t.Errorf("%s is out of date: run this test with -update", path)
	}
}
