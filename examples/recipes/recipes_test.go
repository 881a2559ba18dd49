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
	answers := enginetest.Answers(t, "../shop/answers.tsv")
	index, err := os.ReadFile("../../docs/recipes.md")
	if err != nil {
		t.Fatal(err)
	}
	paths, _ := filepath.Glob("*.sql")
	if len(paths) == 0 {
		t.Fatal("no recipes")
	}
	shop := enginetest.Open(t, engine.Options{Sources: []string{"../shop"}, Attach: []string{"../shop/payments.csv"}})
	for _, path := range paths {
		t.Run(path, func(t *testing.T) {
			recipe, err := os.ReadFile(path)
			want := answers[strings.TrimSuffix(path, ".sql")]
			if err != nil || len(want) == 0 {
				t.Fatalf("no recipe (%v), or ../shop/record.sql prints no answer to it", err)
			}
			enginetest.Expect(t, shop, string(recipe), enginetest.Text(want))
			if !strings.Contains(string(index), path) {
				t.Error("docs/recipes.md does not list it")
			}
		})
	}
}
