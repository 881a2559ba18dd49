// Generate writes package collation's rules and weights, in the current folder, from what
// real MySQL and MariaDB servers say. It takes a few minutes. Package charset's tables must
// be up to date.
package main

import (
	"errors"
	"fmt"
	"log"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/binlogsql/binlogsql/internal/charset"
	"github.com/binlogsql/binlogsql/internal/collation/weights"
	"github.com/binlogsql/binlogsql/internal/mysqltest"
)

func main() {
	g := generator{rules: map[uint16][]int{}, surveyed: map[string][]int{}}
	for _, version := range []mysqltest.Version{mysqltest.MySQL84, mysqltest.MariaDB} {
		if err := mysqltest.WithServer(version, g.addCollations); err != nil {
			log.Fatal(err)
		}
	}
	lines := []byte("id upper lower levels\n")
	for _, id := range slices.Sorted(maps.Keys(g.rules)) {
		lines = fmt.Appendln(lines, id, strings.Trim(fmt.Sprint(g.rules[id]), "[]"))
	}
	if err := errors.Join(os.WriteFile("rules.txt", lines, 0o644), os.WriteFile("weights.bin", weights.Write(g.store.sources), 0o644)); err != nil {
		log.Fatal(err)
	}
}

type generator struct {
	store store
	// rules has the numbers of each collation's tables, and surveyed those of each model on this server.
	rules    map[uint16][]int
	surveyed map[string][]int
}

// leftOut has the collations whose comparisons the weights do not explain: Myanmar's long
// contractions cannot be found by probing, and the Thai one stops at a NUL.
var leftOut = []string{"_myanmar_", "tis620_thai_nopad_ci"}

func (g *generator) addCollations(server *mysqltest.Server) error {
	listed, err := server.Collations()
	if err != nil {
		return err
	}
	s, err := newSurveyor(server)
	if err != nil {
		return err
	}
	for _, row := range listed {
		number, _ := strconv.Atoi(row[0])
		id, name := uint16(number), row[1]
		if g.rules[id] != nil || slices.ContainsFunc(leftOut, func(part string) bool { return strings.Contains(name, part) }) {
			continue
		}
		model, levels := modelOf(name, charset.Of(id))
		key := model + " on " + string(server.Version)
		if g.surveyed[key] == nil {
			tables, err := s.survey(model)
			if err != nil {
				return fmt.Errorf("%s: %w", key, err)
			}
			for _, t := range tables {
				g.surveyed[key] = append(g.surveyed[key], g.store.add(t))
			}
			log.Printf("%s: %d contractions", key, len(tables[len(tables)-1].contractions))
		}
		for i, table := range g.surveyed[key] {
			if i < caseTables || levels == nil || slices.Contains(levels, i-caseTables) {
				g.rules[id] = append(g.rules[id], table)
			}
		}
	}
	return nil
}

// modelOf names the collation whose tables serve for another, and which of its levels do
// (nil for all). Unicode's encodings share theirs.
func modelOf(name string, set *charset.Charset) (model string, levels []int) {
	model = strings.Replace(name, "_nopad_", "_", 1)
	if set.IsUnicode() && !strings.Contains(name, "_tolower_") && !strings.Contains(name, "_mysql500_") {
		model = "utf8mb4" + strings.TrimPrefix(model, set.Name)
	}
	if strings.Contains(name, "_uca1400_") {
		language, sensitivity := model[:len(model)-5], model[len(model)-5:]
		return language + "as_cs", map[string][]int{"ai_ci": {0}, "as_ci": {0, 1}, "ai_cs": {0, 2}}[sensitivity]
	}
	if name == "binary" || set.IsUnicode() && strings.HasSuffix(name, "_bin") {
		levels = []int{}
	}
	return model, levels
}
