package columns

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/binlogsql/binlogsql/internal/schema/ddl"
)

// maxKeys is twice the servers' limit.
const maxKeys = 256

// keys are a table's indexes, and what is not known about them.
type keys struct {
	// list is in the server's order, which decides the key that stands in for a primary one.
	list []key
	// lost counts the keys that may be missing from the list.
	lost int
	// dropped names the columns whose DROP was taken back. Each may have had keys of its own.
	dropped []string
}

type key struct {
	name, kind string
	parts      []keyPart
	// expressions counts the functional parts.
	expressions    int
	unique, hashed bool
	// inferred tells that the name is the one that the server most likely chose.
	inferred bool
	// partial tells that a dropped column may belong to it, and misplaced that its place in the list may be wrong.
	partial, misplaced bool
}

type keyPart struct {
	column string
	// prefix is in characters, and 0 for the whole column.
	prefix     int
	descending bool
	// mayBeWhole tells that the prefix may be the whole length of a column of unknown type.
	mayBeWhole bool
	// With doubtful, a column longer than wholeUpTo may have had a prefix that shortening it removed.
	doubtful  bool
	wholeUpTo int
}

func (ks keys) clone() keys {
	ks.list = slices.Clone(ks.list)
	for i := range ks.list {
		ks.list[i].parts = slices.Clone(ks.list[i].parts)
	}
	return ks
}

func (ks *keys) index(name string) int {
	return slices.IndexFunc(ks.list, func(k key) bool { return strings.EqualFold(k.name, name) })
}

func (ks *keys) remove(gone func(key) bool) (count int) {
	count = len(ks.list)
	ks.list = slices.DeleteFunc(ks.list, gone)
	return count - len(ks.list)
}

func (k *key) isPrimary() bool { return strings.EqualFold(k.name, ddl.PrimaryKey) }

// editKeys gives a shape, whose columns are already edited, the keys of the old one after a change.
func (s *Shape) editKeys(old *Shape, change *ddl.Change, edits []ddl.ColumnEdit) {
	s.keys = old.keys.clone()
	for _, name := range change.DropKeys {
		if s.keys.remove(func(k key) bool { return strings.EqualFold(k.name, name) }) == 0 && !strings.EqualFold(name, ddl.PrimaryKey) {
			// The server may have given this name to one of the keys that it named.
			s.keys.lost += s.keys.remove(func(k key) bool { return k.inferred && k.unique })
		}
	}
	s.keys.rename(change, false)
	s.followColumns(old, edits)
	for _, added := range change.AddKeys {
		s.keys.add(added)
	}
	for i := range s.keys.list {
		k := &s.keys.list[i]
		for j := range k.parts {
			if at := index(s.Columns, k.parts[j].column); at >= 0 {
				c := &s.Columns[at]
				k.parts[j].fit(c)
				c.keyed, c.notNull = c.keyed || k.isPrimary(), c.notNull || k.isPrimary()
				k.misplaced = k.misplaced || !c.notNull && (c.Definition == nil || c.keyed)
			}
		}
	}
	order := func(a, b key) int { return cmp.Compare(s.rank(a), s.rank(b)) }
	// MariaDB may put off sorting until a key is added.
	if s.mariaDB && len(change.AddKeys) == 0 && !slices.IsSortedFunc(s.keys.list, order) {
		for i := range s.keys.list {
			s.keys.list[i].misplaced = true
		}
	}
	slices.SortStableFunc(s.keys.list, order)
}

// followColumns moves key parts to the columns that they mean after some edits. A server takes the first
// column that had the name, or that is added under it. So DROP k, ADD k leaves k in its keys.
func (s *Shape) followColumns(old *Shape, edits []ddl.ColumnEdit) {
	renamed, readded := map[string]string{}, map[string]bool{}
	for _, e := range edits {
		if e.Old != "" {
			renamed[strings.ToLower(e.Old)] = e.New
		}
	}
	s.keys.dropped = renameAll(s.keys.dropped, renamed)
	for _, e := range edits {
		name := strings.ToLower(e.New)
		if to, edited := renamed[name]; e.Old == "" && edited && (to == "" || index(s.Columns, name) < index(s.Columns, to)) {
			renamed[name], readded[name] = e.New, true
		}
	}
	before := old.all()
	for _, k := range s.keys.list {
		for i := range k.parts {
			if part := &k.parts[i]; readded[strings.ToLower(part.column)] && part.prefix == 0 && !part.doubtful {
				if at := index(before, part.column); at >= 0 {
					part.keepLength(before[at].Definition)
				}
			}
		}
	}
	s.keys.renameColumns(renamed)
}

// keepLength follows a part to a new column of the same name, of which it covers as much as of the old.
func (p *keyPart) keepLength(old *ddl.Column) {
	p.doubtful, p.wholeUpTo = true, 0
	if old == nil {
		return
	}
	if n, ok := length(old); ok {
		p.prefix, p.doubtful = n, false
	}
}

// fit removes a prefix that a column is too short for, or that its type cannot have.
func (p *keyPart) fit(c *Column) {
	if c.Definition == nil {
		p.mayBeWhole = p.prefix > 0
		return
	}
	if p.mayBeWhole {
		*p = keyPart{column: p.column, doubtful: true, wholeUpTo: p.prefix}
	}
	if c.isBlob() {
		return
	}
	n, ok := length(c.Definition)
	if !ok || p.prefix >= n {
		p.prefix = 0
	}
	p.doubtful = p.doubtful && ok && n > p.wholeUpTo
}

func (ks *keys) add(added ddl.Key) {
	k := key{name: added.Name, kind: added.Kind, expressions: added.Expressions, unique: added.Unique, hashed: added.Hashed}
	for i, column := range added.Columns {
		k.parts = append(k.parts, keyPart{column: column, prefix: added.Prefixes[i], descending: slices.Contains(added.Descending, column)})
	}
	if k.name == "" && added.Conditional && len(k.parts) > 0 {
		k.name = k.parts[0].column
	} else if k.name == "" {
		k.name, k.inferred = ks.freeName(added), true
	}
	switch {
	case ks.index(k.name) >= 0: // It was IF NOT EXISTS.
	case len(ks.list) == maxKeys, added.Conditional && ks.lost > 0:
		ks.lost++
	default:
		ks.list = append(ks.list, k)
	}
}

func (ks *keys) freeName(k ddl.Key) string {
	stem := "functional_index"
	if k.Expressions == 0 && len(k.Columns) > 0 {
		stem = k.Columns[0]
	}
	name := stem
	for n := 2; ks.index(name) >= 0 || strings.EqualFold(name, ddl.PrimaryKey); n++ {
		name = stem + "_" + strconv.Itoa(n)
	}
	return name
}

func (ks *keys) rename(change *ddl.Change, back bool) {
	before := keys{list: slices.Clone(ks.list)}
	for _, rename := range change.RenameKeys {
		if back {
			rename.From, rename.To = rename.To, rename.From
		}
		if at := before.index(rename.From); at >= 0 {
			ks.list[at].name = rename.To
		}
	}
}

// renameColumns also takes out the columns whose new name is empty, and keys left with none.
func (ks *keys) renameColumns(renamed map[string]string) {
	for i := range ks.list {
		k := &ks.list[i]
		for j, part := range k.parts {
			if to, ok := renamed[strings.ToLower(part.column)]; ok {
				k.parts[j].column = to
			}
		}
		k.parts = slices.DeleteFunc(k.parts, func(p keyPart) bool { return p.column == "" })
	}
	ks.remove(func(k key) bool { return len(k.parts)+k.expressions == 0 })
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

// rank is what each ALTER sorts keys by: the primary one, then unique ones. Of those, the ones on
// NOT NULL columns come first, and among equals the ones on whole columns.
func (s *Shape) rank(k key) int {
	const prefixed, nullable, hashed, plain = 1, 2, 4, 8
	switch {
	case k.isPrimary():
		return -1
	case !k.unique:
		return plain
	case s.needsHash(k):
		return hashed
	}
	rank := 0
	for _, part := range k.parts {
		if at := index(s.Columns, part.column); at >= 0 && !s.Columns[at].notNull {
			rank |= nullable
		}
		if part.prefix > 0 {
			rank |= prefixed
		}
	}
	return rank
}
