package session

import (
	"reflect"

	ast "github.com/dolthub/vitess/go/vt/sqlparser"
)

// The lists of what is honoured, for the tests that compare each entry with MySQL.
var (
	HonouredSyntax    = allowedFields
	GuardSyntax       = guardSyntax
	HonouredNodes     = honoured
	PlanHints         = planHints
	SQLModes          = sqlModes
	SettableVariables = append(honouredVariables[:len(honouredVariables):len(honouredVariables)], idleVariables...)
)

// SyntaxOf lists the nodes and fields that a statement has, as "Node" and "Node.Field".
func SyntaxOf(text string) (used []string, _ error) {
	text, _ = respell(text)
	tree, err := ast.Parse(markRollups(text, ast.ParserOptions{}))
	if err != nil {
		return nil, err
	}
	err = eachNode(tree, func(node reflect.Value) error {
		used = append(used, node.Type().Name())
		for i := range node.NumField() {
			if isSet(node.Field(i)) {
				used = append(used, node.Type().Name()+"."+node.Type().Field(i).Name)
			}
		}
		return nil
	})
	return used, err
}
