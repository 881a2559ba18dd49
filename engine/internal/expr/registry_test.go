package expr_test

import (
	"io"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression/function"

	"github.com/binlogsql/binlogsql/engine"
	"github.com/binlogsql/binlogsql/engine/internal/expr"
	"github.com/binlogsql/binlogsql/engine/internal/expr/aggregate"
	"github.com/binlogsql/binlogsql/engine/internal/expr/window"
	"github.com/binlogsql/binlogsql/internal/enginetest"
)

// supportedFunctions lists every function that a query may call, in upper case.
func supportedFunctions() []string {
	names := slices.Concat(expr.FunctionNames(), aggregate.Names(), window.Names(), []string{"any_value", "grouping"})
	for i, name := range names {
		names[i] = strings.ToUpper(name)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func TestEverySupportedFunctionIsComparedWithMySQL(t *testing.T) {
	compared := map[string]bool{}
	call := regexp.MustCompile(`\w+\(`)
	for _, c := range functionCases(t).Cases(t) {
		if c.Answered() {
			for _, name := range call.FindAllString(strings.ToUpper(c.Statement), -1) {
				compared[name] = true
			}
		}
	}
	for _, name := range supportedFunctions() {
		if !compared[name+"("] {
			t.Errorf("%s has no case in %s that MySQL answers", name, functionData)
		}
	}
}

func TestEveryOtherFunctionIsRefusedByName(t *testing.T) {
	// go-mysql-server's plan builder knows these without the registry.
	names := []string{"icu_version", "count_distinct", "jsonarray"}
	for _, f := range slices.Concat(function.BuiltIns, function.GetLockingFuncs(sql.NewEmptyContext(), sql.NewLockSubsystem())) {
		names = append(names, f.FunctionName())
	}
	e, supported := enginetest.Logs(t, employees), supportedFunctions()
	for _, name := range names {
		if name = strings.ToUpper(name); slices.Contains(supported, name) {
			continue
		}
		for _, args := range []string{"", "size", "size, 1"} {
			// Quoted, a keyword too reaches the registry.
			_, err := enginetest.Try(t.Context(), e, "SELECT `"+name+"`("+args+") FROM changes")
			refusal := regexp.MustCompile(`(?i)\b` + name + `\b.* (not supported|not allowed|not found|does not exist)`)
			if err == nil || !refusal.MatchString(err.Error()) {
				t.Errorf("%s(%s): got %v", name, args, err)
			}
		}
	}
}

func TestConditionsOfCommandsRefuseFunctionsToo(t *testing.T) {
	const condition = "COMPRESS(table_name) <> ''"
	e := enginetest.Logs(t, employees)
	_, undoErr := e.Undo(t.Context(), io.Discard, engine.UndoOptions{Where: condition})
	_, exportErr := e.Export(t.Context(), engine.ExportOptions{Dir: t.TempDir(), Where: condition})
	for _, err := range []error{undoErr, exportErr} {
		if err == nil || !strings.Contains(err.Error(), "COMPRESS is not supported") {
			t.Errorf("got %v", err)
		}
	}
}

func TestTheManualListsTheSupportedFunctions(t *testing.T) {
	page, err := os.ReadFile("../../../docs/functions.md")
	if err != nil {
		t.Fatal(err)
	}
	table, _, _ := strings.Cut(string(page), "\n## ")
	var listed []string
	for _, row := range regexp.MustCompile(`(?m)^\|[^|]+\| ([A-Z0-9_, ]+) \|`).FindAllStringSubmatch(table, -1) {
		listed = append(listed, strings.Split(row[1], ", ")...)
	}
	supported := supportedFunctions()
	for _, name := range slices.Concat(listed, supported) {
		if isListed, works := slices.Contains(listed, name), slices.Contains(supported, name); isListed != works {
			t.Errorf("%s: listed is %v, supported is %v", name, isListed, works)
		}
	}
}
