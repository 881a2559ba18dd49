package columns

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/binlogsql/binlogsql/internal/schema/ddl"
)

// Links are the triggers, foreign keys and engine known for a table. They are followed apart from
// its columns, which need not be known. The slices never change.
type Links struct {
	Triggers    []Trigger
	ForeignKeys []ForeignKey
	// Engine is in lower case, and empty where it is not known.
	Engine string
}

// Trigger is a trigger that existed at a step.
type Trigger struct {
	ddl.Trigger
	Step int
}

// ForeignKey is a foreign key, with the name that its parent had at a step.
type ForeignKey struct {
	ddl.ForeignKey
	Step int
}

// Apply returns the links after a change to the table at a step.
func (l Links) Apply(change *ddl.Change, table ddl.Name, step int) Links {
	l = l.without(change.Triggers, func(k ForeignKey) bool {
		return slices.ContainsFunc(change.DropForeignKeys, func(name string) bool {
			// The names that the server chooses follow the table's.
			return strings.EqualFold(name, k.Name) || generatedNumber(name) > 0 && generatedNumber(name) == generatedNumber(k.Name)
		})
	})
	l.renameColumns(change, false)
	l.Engine = cmp.Or(change.Engine, l.Engine)
	for _, trigger := range change.Triggers {
		l.Triggers = append(l.Triggers, Trigger{trigger, step})
	}
	number := 0
	for _, k := range l.ForeignKeys {
		number = max(number, generatedNumber(k.Name))
	}
	for _, k := range change.AddForeignKeys {
		if k.Name == "" {
			number++
			k.Name = table.Table + "_ibfk_" + strconv.Itoa(number)
		}
		if k.Parent.Schema == "" {
			k.Parent.Schema = table.Schema
		}
		l.ForeignKeys = append(l.ForeignKeys, ForeignKey{k, step})
	}
	return l
}

// Undo returns the links that are known to have been there before a change.
func (l Links) Undo(change *ddl.Change) Links {
	l = l.without(change.Triggers, func(k ForeignKey) bool {
		return slices.ContainsFunc(change.AddForeignKeys, func(added ddl.ForeignKey) bool {
			return slices.EqualFunc(added.Columns, k.Columns, strings.EqualFold)
		})
	})
	l.renameColumns(change, true)
	if change.Engine != "" {
		l.Engine = ""
	}
	return l
}

// With returns the links of both, each once.
func (l Links) With(other Links) Links {
	triggers := make([]ddl.Trigger, len(other.Triggers))
	for i, trigger := range other.Triggers {
		triggers[i] = trigger.Trigger
	}
	l = l.without(triggers, func(k ForeignKey) bool {
		return slices.ContainsFunc(other.ForeignKeys, func(same ForeignKey) bool {
			return slices.EqualFunc(same.Columns, k.Columns, strings.EqualFold)
		})
	})
	return Links{append(l.Triggers, other.Triggers...), append(l.ForeignKeys, other.ForeignKeys...), cmp.Or(l.Engine, other.Engine)}
}

// without returns a copy that lacks the triggers of these names and the keys that gone selects.
func (l Links) without(triggers []ddl.Trigger, gone func(ForeignKey) bool) Links {
	return Links{
		Triggers: slices.DeleteFunc(slices.Clone(l.Triggers), func(t Trigger) bool {
			return slices.ContainsFunc(triggers, func(named ddl.Trigger) bool { return named.Name == t.Name })
		}),
		ForeignKeys: slices.DeleteFunc(slices.Clone(l.ForeignKeys), gone),
		Engine:      l.Engine,
	}
}

func (l Links) renameColumns(change *ddl.Change, back bool) {
	for i, k := range l.ForeignKeys {
		l.ForeignKeys[i].Columns = Renamed(k.Columns, change, back)
	}
}

// Renamed gives the names that some columns have after a change, or with back before it.
// It leaves out those that are not there.
func Renamed(columns []string, change *ddl.Change, back bool) []string {
	renamed := map[string]string{}
	for _, e := range change.Columns {
		if back {
			e.Old, e.New = e.New, e.Old
		}
		renamed[strings.ToLower(e.Old)] = e.New
	}
	return renameAll(columns, renamed)
}

// generatedNumber is the 2 of orders_ibfk_2, or 0.
func generatedNumber(name string) int {
	_, digits, _ := strings.Cut(name, "_ibfk_")
	n, _ := strconv.Atoi(digits)
	return n
}
