// Package layout tests the shape of the source tree.
package layout

import (
	"go/parser"
	"go/token"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/binlogsql/binlogsql/"

// source is a Go file that is not a test, for any system and build tags.
type source struct {
	path, dir, packageName string
	imports                []string
}

func sources(t *testing.T) (all []source) {
	t.Helper()
	const root = "../.."
	err := fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && name != "." && (entry.Name() == "testdata" || strings.HasPrefix(entry.Name(), ".")):
			return fs.SkipDir
		case path.Ext(name) != ".go" || strings.HasSuffix(name, "_test.go"):
			return nil
		}
		file, err := parser.ParseFile(token.NewFileSet(), filepath.Join(root, name), nil, parser.ImportsOnly)
		if err != nil {
			return err
		}
		s := source{path: name, dir: path.Dir(name), packageName: file.Name.Name}
		for _, spec := range file.Imports {
			s.imports = append(s.imports, strings.Trim(spec.Path.Value, `"`))
		}
		all = append(all, s)
		return nil
	})
	if err != nil || len(all) == 0 {
		t.Fatalf("found %d files: %v", len(all), err)
	}
	return all
}

func within(dir string, roots ...string) bool {
	return slices.ContainsFunc(roots, func(root string) bool { return strings.HasPrefix(dir+"/", root+"/") })
}

func isInternal(dir string) bool { return slices.Contains(strings.Split(dir, "/"), "internal") }

func TestOnlyTheDocumentedPackagesCanBeImported(t *testing.T) {
	importable := map[string]bool{}
	for _, s := range sources(t) {
		if s.packageName != "main" && !isInternal(s.dir) {
			importable[s.dir] = true
		}
	}
	want := []string{"decoder", "decoder/event", "decoder/row", "decoder/value", "engine", "tables"}
	if got := slices.Sorted(maps.Keys(importable)); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestGoMySQLServerStaysAtTheEdge(t *testing.T) {
	const errorType = "github.com/dolthub/vitess/go/mysql"
	edge := []string{"engine/internal/frontend", "engine/internal/session", "engine/internal/wire", "internal/bridge", "internal/schema/ddl", "examples/stockengine"}
	for _, s := range sources(t) {
		for _, imported := range s.imports {
			theirs := within(imported, "github.com/dolthub", module+"internal/bridge") && imported != errorType || path.Base(imported) == "sqlparser"
			if theirs && s.dir != "tables" && !within(s.dir, edge...) {
				t.Errorf("%s imports %s", s.path, imported)
			}
		}
	}
}

func TestExamplesImportOnlyPublicPackages(t *testing.T) {
	for _, s := range sources(t) {
		for _, imported := range s.imports {
			if within(s.dir, "examples") && isInternal(imported) {
				t.Errorf("%s imports %s", s.path, imported)
			}
		}
	}
}
