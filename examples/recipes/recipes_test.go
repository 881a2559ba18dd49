package recipes

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/binlogsql/binlogsql/engine"
	"github.com/binlogsql/binlogsql/internal/enginetest"
)

func TestRecipesAnswerAsTheRecordingServerDid(t *testing.T) {
	index, err := os.ReadFile("../../docs/recipes.md")
	if err != nil {
		t.Fatal(err)
	}
	paths, _ := filepath.Glob("*.sql")
	if len(paths) == 0 {
		t.Fatal("no recipes")
	}
	examples := map[*engine.Engine]map[string][][]string{}
	for _, folder := range []string{"../shop", "../replica"} {
		e := enginetest.Open(t, engine.Options{Sources: []string{folder}, Attach: []string{"../shop/payments.csv"}})
		examples[e] = enginetest.Answers(t, folder+"/answers.tsv")
	}
	for _, path := range paths {
		t.Run(path, func(t *testing.T) {
			recipe, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			answered := false
			for e, answers := range examples {
				if want := answers[strings.TrimSuffix(path, ".sql")]; len(want) > 0 {
					answered = true
					enginetest.Expect(t, e, string(recipe), enginetest.Text(want))
				}
			}
			if !answered {
				t.Error("no example's record.sql prints an answer to it")
			}
			if !strings.Contains(string(index), path) {
				t.Error("docs/recipes.md does not list it")
			}
		})
	}
}
