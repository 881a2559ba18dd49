package shape

import (
	"slices"
	"strconv"
	"strings"

	"github.com/binlogsql/binlogsql/decoder/schema/ddl"
)

// maxKeys is twice the servers' limit.
const maxKeys = 256

type key struct {
	ddl.Key
	// inferred tells that the name is the one that the server most likely chose.
	inferred bool
}

func (s *Shape) keyIndex(name string) int {
	return slices.IndexFunc(s.keys, func(k key) bool { return strings.EqualFold(k.Name, name) })
}

// addedKeys lists a change's new keys, with those that column definitions declare.
func addedKeys(change *ddl.Change, edits []ddl.ColumnEdit) []ddl.Key {
	var keys []ddl.Key
	for _, e := range edits {
		if d := e.Definition; d != nil && d.Primary {
			keys = append(keys, ddl.Key{Name: ddl.PrimaryKey, Columns: []string{e.New}, Unique: true})
		}
		if d := e.Definition; d != nil && d.Unique {
			keys = append(keys, ddl.Key{Columns: []string{e.New}, Unique: true})
		}
	}
	return append(keys, change.AddKeys...)
}

func (s *Shape) editKeys(old []key, change *ddl.Change, edits []ddl.ColumnEdit, renamed map[string]string) {
	s.keys = slices.Clone(old)
	for _, name := range change.DropKeys {
		if at := s.keyIndex(name); at >= 0 {
			s.keys = slices.Delete(s.keys, at, at+1)
			continue
		}
		// The server may have given this name to one of the keys that it named.
		n := len(s.keys)
		s.keys = slices.DeleteFunc(s.keys, func(k key) bool { return k.inferred && k.Unique })
		s.keysLost = s.keysLost || len(s.keys) < n
	}
	s.renameKeys(change, false)
	s.renameKeyColumns(renamed)
	for _, added := range addedKeys(change, edits) {
		k := key{Key: added, inferred: added.Name == ""}
		if len(s.keys) == maxKeys {
			s.keysLost = true
			break
		}
		if k.inferred {
			k.Name = s.freeKeyName(added)
		}
		if s.keyIndex(k.Name) < 0 { // Otherwise it was IF NOT EXISTS.
			s.keys = append(s.keys, k)
		}
	}
	if at := s.keyIndex(ddl.PrimaryKey); at >= 0 {
		for _, name := range s.keys[at].Columns {
			if i := index(s.Columns, name); i >= 0 {
				s.Columns[i].keyed = true
			}
		}
	}
}

func (s *Shape) renameKeys(change *ddl.Change, back bool) {
	before := Shape{keys: slices.Clone(s.keys)}
	for _, rename := range change.RenameKeys {
		if back {
			rename.From, rename.To = rename.To, rename.From
		}
		if at := before.keyIndex(rename.From); at >= 0 {
			s.keys[at].Name = rename.To
		}
	}
}

// renameKeyColumns also takes out the columns whose new name is empty, and keys left with none.
func (s *Shape) renameKeyColumns(renamed map[string]string) {
	if len(renamed) == 0 {
		return
	}
	for i, k := range s.keys {
		s.keys[i].Columns = renameAll(k.Columns, renamed)
	}
	s.keys = slices.DeleteFunc(s.keys, func(k key) bool { return len(k.Columns)+k.Expressions == 0 })
}

func renameAll(names []string, renamed map[string]string) []string {
	var kept []string
	for _, name := range names {
		if to, ok := renamed[strings.ToLower(name)]; !ok {
			kept = append(kept, name)
		} else if to != "" {
			kept = append(kept, to)
		}
	}
	return kept
}

func (s *Shape) freeKeyName(k ddl.Key) string {
	stem := "functional_index"
	if k.Expressions == 0 && len(k.Columns) > 0 {
		stem = k.Columns[0]
	}
	name := stem
	for n := 2; s.keyIndex(name) >= 0 || strings.EqualFold(name, ddl.PrimaryKey); n++ {
		name = stem + "_" + strconv.Itoa(n)
	}
	return name
}

// PrimaryKey returns the places of the key's columns. As in a table map, the first unique
// key on columns that are not nullable stands in for a missing one. With known, an empty
// result means that there is none.
func (s *Shape) PrimaryKey(nullable func(column int) bool) (columns []int, known bool) {
	for i, c := range s.Columns {
		if c.dropped && !nullable(i) {
			return nil, false
		}
	}
	places := func(k key) []int {
		var all []int
		for _, name := range k.Columns {
			at := index(s.Columns, name)
			if at < 0 || nullable(at) {
				return nil
			}
			all = append(all, at)
		}
		return all
	}
	if at := s.keyIndex(ddl.PrimaryKey); at >= 0 {
		columns = places(s.keys[at])
		return columns, columns != nil
	}
	if s.keysLost {
		return nil, false
	}
	for _, k := range s.keys {
		if columns := places(k); columns != nil && k.Unique && !k.Prefixed && k.Expressions == 0 && !s.isHashed(k) {
			return columns, true
		}
	}
	return nil, true
}

// isHashed tells whether MariaDB may enforce a key through a hidden column.
func (s *Shape) isHashed(k key) bool {
	if !k.Unique || k.Name == ddl.PrimaryKey {
		return false
	}
	size := 0
	for _, name := range k.Columns {
		if at := index(s.Columns, name); at >= 0 && s.Columns[at].Definition != nil {
			size += s.Columns[at].keyBytes()
		}
	}
	return k.Hashed || size > maxKeyBytes
}

// maxKeyBytes is InnoDB's limit on an ordinary index.
const maxKeyBytes = 3072
