package rewrite

import (
	"reflect"

	ast "github.com/dolthub/vitess/go/vt/sqlparser"
)

// The parser's own Walk skips some clauses and cannot replace a node, so these go by reflection.

// visit calls enter for each place in a tree that can hold a node, from the top
// down. It goes on into what the place then holds if enter returns true.
func visit(v reflect.Value, enter func(place reflect.Value) bool) {
	switch v.Kind() {
	case reflect.Interface, reflect.Pointer:
		if !v.IsNil() && enter(v) {
			visit(v.Elem(), enter)
		}
	case reflect.Slice:
		for i := 0; i < v.Len() && v.Type().Elem().Kind() != reflect.Uint8; i++ {
			visit(v.Index(i), enter)
		}
	case reflect.Struct:
		for i := range v.NumField() {
			if field := v.Field(i); field.CanInterface() {
				visit(field, enter)
			}
		}
	}
}

// eachExpr calls enter for each expression under root, but for those inside subqueries.
func eachExpr(root any, enter func(place *ast.Expr) (descend bool)) {
	visit(reflect.ValueOf(root), func(v reflect.Value) bool {
		if _, isSubquery := v.Interface().(*ast.Subquery); isSubquery && v.Kind() == reflect.Pointer {
			return false
		}
		if v.Type() != reflect.TypeFor[ast.Expr]() || !v.CanAddr() {
			return true
		}
		return enter(v.Addr().Interface().(*ast.Expr))
	})
}

// clone copies a node deeply, since later steps change trees in place.
func clone[Node any](e Node) Node {
	copyOf(reflect.ValueOf(&e).Elem())
	return e
}

// copyOf makes a settable value stop sharing memory with its original.
func copyOf(v reflect.Value) {
	switch kind := v.Kind(); {
	case kind == reflect.Struct:
		for i := range v.NumField() {
			if v.Field(i).CanSet() {
				copyOf(v.Field(i))
			}
		}
	case kind == reflect.Slice && !v.IsNil():
		v.Set(reflect.AppendSlice(reflect.MakeSlice(v.Type(), 0, v.Len()), v))
		for i := range v.Len() {
			copyOf(v.Index(i))
		}
	case (kind == reflect.Pointer || kind == reflect.Interface) && !v.IsNil():
		fresh := reflect.New(v.Elem().Type())
		fresh.Elem().Set(v.Elem())
		if copyOf(fresh.Elem()); kind == reflect.Interface {
			fresh = fresh.Elem()
		}
		v.Set(fresh)
	}
}

func call(name string, args ...ast.Expr) *ast.FuncExpr {
	f := &ast.FuncExpr{Name: ast.NewColIdent(name)}
	for _, arg := range args {
		f.Exprs = append(f.Exprs, &ast.AliasedExpr{Expr: arg})
	}
	return f
}

func derivedTable(name string, query ast.SelectStatement) ast.TableExprs {
	return ast.TableExprs{&ast.AliasedTableExpr{Expr: &ast.Subquery{Select: query}, As: ast.NewTableIdent(name)}}
}
