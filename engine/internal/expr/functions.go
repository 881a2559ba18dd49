package expr

import (
	"maps"
	"math"
	"slices"
	"strings"
	"sync"
	"unicode"

	vitess "github.com/dolthub/vitess/go/mysql"
)

// function is an entry in the table of functions: how many arguments it takes, and how to bind it.
type function struct {
	fewest, most int
	build        builder
	// name is the first of the function's synonyms. Calls are printed and compared under this name.
	name string
}

const many = math.MaxInt

// adder adds a function to the table, under each of some names that are separated by spaces.
type adder func(names string, fewest, most int, build builder)

// functions returns the table of scalar functions and operators. A function may be listed only if testdata/functions
// compares it with MySQL.
var functions func() map[string]function

// Functions call each other by name, so the table cannot be the variable's initialiser.
func init() { functions = sync.OnceValue(listFunctions) }

func listFunctions() map[string]function {
	table := map[string]function{}
	add := func(names string, fewest, most int, build builder) {
		synonyms := strings.Fields(names)
		for _, name := range synonyms {
			table[name] = function{fewest, most, build, synonyms[0]}
		}
	}
	addComparisons(add)
	addLogicalOperators(add)
	addChoiceFunctions(add)
	addNumberFunctions(add)
	addTimeFunctions(add)
	addSessionFunctions(add)
	addTextFunctions(add)
	addEncodingFunctions(add)
	addJSONFunctions(add)
	addSpatialFunctions(add)

	// These names contain a space so that no query can call them as functions.
	table["is null"] = table["isnull"]
	table["is true"] = function{1, 1, isTrue, "is true"}
	table["is false"] = function{1, 1, isFalse, "is false"}
	table["simple case"] = function{4, many, simpleCase, "simple case"}
	table["member of"] = function{2, 2, memberOf, "member of"}
	return table
}

// wordOperators are in the table under names that look like functions, but are operators.
var wordOperators = []string{"and", "between", "binary", "case", "div", "in", "like", "not", "or", "xor"}

// ownSyntax lists the functions that have a special syntax, and so are bound by a method of Env and not through the
// table.
var ownSyntax = []string{"cast", "char", "convert", "extract", "position", "timestampadd", "timestampdiff", "trim"}

// HasFunction tells whether Call knows a function, as opposed to an operator, by a name in lower case.
func HasFunction(name string) bool {
	_, found := functions()[name]
	return found && unicode.IsLetter(rune(name[0])) && !strings.Contains(name, " ") && !slices.Contains(wordOperators, name)
}

// FunctionNames lists the scalar functions that work, in lower case and in order.
func FunctionNames() []string {
	called := slices.DeleteFunc(slices.Collect(maps.Keys(functions())), func(name string) bool { return !HasFunction(name) })
	return slices.Compact(slices.Sorted(slices.Values(append(called, ownSyntax...))))
}

// UnsupportedFunction is the error for a function that MySQL or another engine has, and we do not.
func UnsupportedFunction(name string) error {
	advice := "docs/functions.md lists those that are"
	switch {
	case name == "compress":
		advice = "its bytes would not be MySQL's; compare with UNCOMPRESS of the other side"
	case strings.Contains(name, "vec"):
		advice = "HEX shows the bytes of a vector"
	case name == "first" || name == "last":
		advice = "use ANY_VALUE, or FIRST_VALUE or LAST_VALUE over a window"
	}
	return vitess.NewSQLError(vitess.ERNotSupportedYet, vitess.SSClientError, "the function %s is not supported: %s", strings.ToUpper(name), advice)
}

func addChoiceFunctions(add adder) {
	add("case", 3, many, searchedCase)
	add("coalesce", 1, many, coalesce)
	add("ifnull", 2, 2, coalesce)
	add("if", 3, 3, searchedCase)
	add("nullif", 2, 2, sharingFirst(nullIf))
	add("least", 2, many, extreme(-1))
	add("greatest", 2, many, extreme(1))
	add("name_const", 2, 2, namedConstant)
	add("binary", 1, 1, func(s callSite) *Expr { return s.castBytes(-1) })
	add("collation", 1, 1, describeCollation)
	add("charset", 1, 1, describeCollation)
	add("coercibility", 1, 1, describeCollation)
}

func namedConstant(s callSite) *Expr {
	if _, known := s.constant(1); !known || !s.isNonNullConstant(0) {
		return s.refuse("Incorrect arguments to NAME_CONST: it takes a name and a constant")
	}
	return s.args[1]
}
