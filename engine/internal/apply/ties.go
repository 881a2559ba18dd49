package apply

import (
	"strings"

	"github.com/binlogsql/binlogsql/internal/schema"
)

// Ties is the target's foreign keys, as a graph of tables. It never changes.
type Ties struct {
	children map[schema.Name][]schema.Name
	// family has, for each table with a key at either end, one that stands for all that it is tied to.
	family map[schema.Name]schema.Name
}

// Ties reads them, unless no DDL has touched them since.
func (t *Target) Ties() (*Ties, error) {
	if t.ties != nil {
		return t.ties, nil
	}
	keys, err := t.Query("SELECT constraint_schema, table_name, unique_constraint_schema, referenced_table_name FROM information_schema.referential_constraints")
	if err != nil {
		return nil, err
	}
	t.ties = &Ties{map[schema.Name][]schema.Name{}, map[schema.Name]schema.Name{}}
	neighbours := map[schema.Name][]schema.Name{}
	for _, key := range keys {
		child, parent := lowered(schema.Name{Schema: key[0], Table: key[1]}), lowered(schema.Name{Schema: key[2], Table: key[3]})
		t.ties.children[parent] = append(t.ties.children[parent], child)
		neighbours[parent] = append(neighbours[parent], child)
		neighbours[child] = append(neighbours[child], parent)
	}
	for name := range neighbours {
		if _, found := t.ties.family[name]; !found {
			for member := range reach(neighbours, name) {
				t.ties.family[member] = name
			}
		}
	}
	return t.ties, nil
}

// lowered may take two tables for one, which only keeps them in order.
func lowered(name schema.Name) schema.Name {
	return schema.Name{Schema: strings.ToLower(name.Schema), Table: strings.ToLower(name.Table)}
}

// reach has the tables that one or more edges lead to.
func reach(edges map[schema.Name][]schema.Name, from schema.Name) map[schema.Name]bool {
	reached := map[schema.Name]bool{}
	for queue := []schema.Name{from}; len(queue) > 0; queue = queue[1:] {
		for _, next := range edges[queue[0]] {
			if !reached[next] {
				reached[next], queue = true, append(queue, next)
			}
		}
	}
	return reached
}

// Family is the same for all the tables that foreign keys tie together. Any other table's is its own name.
func (t *Ties) Family(name schema.Name) (family schema.Name, isTied bool) {
	if family, isTied = t.family[lowered(name)]; isTied {
		return family, true
	}
	return name, false
}

// IsCircular tells whether a table is its own descendant.
func (t *Ties) IsCircular(name schema.Name) bool {
	return reach(t.children, lowered(name))[lowered(name)]
}
