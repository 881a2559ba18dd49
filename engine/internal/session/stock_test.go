package session

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/analyzer"
	"github.com/dolthub/go-mysql-server/sql/information_schema"
)

func ruleNames(a *analyzer.Analyzer) (names []string) {
	for _, batch := range a.Batches {
		for _, rule := range batch.Rules {
			names = append(names, rule.Id.String())
		}
	}
	return names
}

func TestEachRemovedRuleIsOneOfTheStockRules(t *testing.T) {
	f := newFixture(t)
	stock, ours := ruleNames(analyzer.NewDefault(&f.Catalog)), ruleNames(f.host.analyzer())
	for _, name := range removedRules {
		if !slices.Contains(stock, name) || slices.Contains(ours, name) {
			t.Errorf("the rule %s is not there to remove, or is not removed", name)
		}
	}
}

func TestEachProcessVariableIsSet(t *testing.T) {
	s := newFixture(t).session(t)
	for name, value := range processVariables {
		expect(t, s, "SELECT @@global."+name+", @@"+name, fmt.Sprint(value, " ", value))
	}
}

func TestEachSessionDefaultIsSet(t *testing.T) {
	s := newFixture(t).session(t)
	for name, value := range s.state.defaults {
		expect(t, s, "SELECT @@"+name, fmt.Sprint(value))
	}
}

// informationSchema and nameCollations find what they mend by Go type and by place.
func TestTheMendedSystemTablesAreAsWeExpect(t *testing.T) {
	ctx := sql.NewEmptyContext()
	stock := func(name string) sql.Table {
		table, _, _ := information_schema.NewInformationSchemaDatabase().GetTableInsensitive(ctx, name)
		return table
	}
	for _, name := range []string{"views", "tables"} {
		if _, ok := stock(name).(*information_schema.InformationSchemaTable); !ok {
			t.Errorf("%s is a %T", name, stock(name))
		}
	}
	columns, ok := stock("columns").(*information_schema.ColumnsTable)
	if !ok {
		t.Fatalf("columns is a %T", stock("columns"))
	}
	var names []string
	for _, place := range []int{2, 3, 8, 9, 13, 14} {
		names = append(names, columns.Schema(ctx)[place].Name)
	}
	const want = "TABLE_NAME COLUMN_NAME CHARACTER_MAXIMUM_LENGTH CHARACTER_OCTET_LENGTH CHARACTER_SET_NAME COLLATION_NAME"
	if got := strings.Join(names, " "); got != want {
		t.Errorf("got %s", got)
	}
}
