package columns

import (
	"cmp"
	"slices"

	"github.com/binlogsql/binlogsql/decoder/value"
	"github.com/binlogsql/binlogsql/internal/charset"
	"github.com/binlogsql/binlogsql/internal/schema/ddl"
)

// PrimaryKey returns the places of the key's columns, and sets their KeyPrefix. The columns are the
// logged ones after Merge. As in a table map, the first unique key on whole columns that are not
// nullable stands in for a missing one. With known, an empty result means that there is none.
func (s *Shape) PrimaryKey(logged []value.Column) (places []int, known bool) {
	mayBeKey := func(name string) bool {
		at := index(s.Columns, name)
		return at >= 0 && !logged[at].Nullable
	}
	unseen := slices.ContainsFunc(s.keys.dropped, mayBeKey)
	at := s.keys.index(ddl.PrimaryKey)
	if at < 0 {
		if unseen || s.keys.lost > 0 && slices.ContainsFunc(s.Columns, func(c Column) bool { return mayBeKey(c.Name) }) {
			return nil, false
		}
		return s.standIn(logged)
	}
	k := &s.keys.list[at]
	places = s.places(k, logged)
	if places == nil || k.partial && unseen {
		return nil, false
	}
	for i, part := range k.parts {
		// Where the collation is unknown, keys are compared by their bytes, prefix or not.
		if c := &logged[places[i]]; part.mayHidePrefix(c) && c.Collation != 0 {
			return nil, false
		}
	}
	for i, part := range k.parts {
		if c := &logged[places[i]]; c.Type == value.Blob || c.Type.IsString() && part.prefix < c.Length/characterSize(c.Collation) {
			c.KeyPrefix = part.prefix
		}
	}
	return places, true
}

func (s *Shape) standIn(logged []value.Column) (places []int, known bool) {
	var chosen *key
	asked, unneeded := s.optionalHashes(logged)
	for i := range s.keys.list {
		k := &s.keys.list[i]
		own := s.places(k, logged)
		if own != nil && k.unique && slices.ContainsFunc(k.parts, func(p keyPart) bool { return p.mayBeWhole }) {
			return nil, false
		}
		if own == nil || !k.unique || k.expressions > 0 || s.needsHash(*k) ||
			slices.ContainsFunc(k.parts, func(p keyPart) bool { return p.prefix > 0 }) ||
			slices.ContainsFunc(own, func(at int) bool { return s.Columns[at].isVirtual() }) {
			continue
		}
		if s.asksForHash(*k) && unneeded == asked {
			continue
		}
		if s.asksForHash(*k) && unneeded > 0 {
			return nil, false
		}
		if chosen != nil {
			if (chosen.misplaced || k.misplaced || s.asksForHash(*chosen) || s.asksForHash(*k)) && !slices.Equal(own, places) {
				return nil, false
			}
			continue
		}
		for j, part := range k.parts {
			if c := &logged[own[j]]; part.mayHidePrefix(c) || c.Type == value.Blob || k.partial && len(s.keys.dropped) > 0 {
				return nil, false
			}
		}
		chosen, places = k, own
	}
	return places, true
}

// places returns nil if a column of the key is nullable.
func (s *Shape) places(k *key, logged []value.Column) []int {
	var places []int
	for _, part := range k.parts {
		at := index(s.Columns, part.column)
		if at < 0 || logged[at].Nullable {
			return nil
		}
		places = append(places, at)
	}
	return places
}

func (c *Column) isVirtual() bool {
	return c.Definition != nil && c.Definition.Generated && !c.Definition.Stored && !c.is(value.Timestamp)
}

func (p keyPart) mayHidePrefix(logged *value.Column) bool {
	return p.doubtful && (logged.Type == value.Blob || logged.Type.IsString() && logged.Length/characterSize(logged.Collation) > p.wholeUpTo)
}

// characterSize is the most bytes in a character, or 1 where that is not known.
func characterSize(collation uint16) int {
	return charset.Of(cmp.Or(collation, charset.Binary)).MaxBytes
}

// maxKeyBytes is InnoDB's limit on an ordinary index.
const maxKeyBytes = 3072

// asksForHash tells whether a key that needs no hash was made USING HASH. A later ALTER may have undone that.
func (s *Shape) asksForHash(k key) bool { return s.mariaDB && k.unique && k.hashed && !s.needsHash(k) }

// optionalHashes counts the keys that ask for a hash, and the logged hashes that no key needs.
func (s *Shape) optionalHashes(logged []value.Column) (asked, unneeded int) {
	for _, c := range logged[len(s.Columns):] {
		if c.Type == value.BigInt {
			unneeded++
		}
	}
	for _, k := range s.keys.list {
		if s.needsHash(k) {
			unneeded--
		} else if s.asksForHash(k) {
			asked++
		}
	}
	return asked, unneeded
}

// needsHash tells whether a key is so long that MariaDB enforces it through a hidden column.
func (s *Shape) needsHash(k key) bool {
	if !s.mariaDB || !k.unique || k.isPrimary() {
		return false
	}
	size := 0
	for _, part := range k.parts {
		if at := index(s.Columns, part.column); at >= 0 && s.Columns[at].Definition != nil {
			c := &s.Columns[at]
			if c.isBlob() && part.prefix == 0 {
				return true
			}
			size += cmp.Or(part.prefix, c.Definition.Length) * characterSize(c.collation)
		}
	}
	return size > maxKeyBytes
}

// mostHashes bounds the hidden columns that MariaDB has for unique keys.
func (s *Shape) mostHashes() int {
	if !s.mariaDB {
		return 0
	}
	n := s.keys.lost
	for _, k := range s.keys.list {
		if s.needsHash(k) || s.asksForHash(k) || k.unique && !k.isPrimary() && slices.ContainsFunc(k.parts, func(p keyPart) bool {
			at := index(s.Columns, p.column)
			return at >= 0 && (s.Columns[at].Definition == nil || s.Columns[at].isText() && s.Columns[at].collation == 0)
		}) {
			n++
		}
	}
	return n
}

// keyIsCertain tells whether nothing about the keys can leave the primary one unknown.
func (s *Shape) keyIsCertain() bool {
	doubtful := func(k key) bool {
		return k.unique && (k.partial && len(s.keys.dropped) > 0 || k.misplaced && !k.isPrimary() ||
			slices.ContainsFunc(k.parts, func(p keyPart) bool { return p.doubtful || p.mayBeWhole }))
	}
	if at := s.keys.index(ddl.PrimaryKey); at >= 0 {
		return !doubtful(s.keys.list[at])
	}
	return s.keys.lost == 0 && len(s.keys.dropped) == 0 && !slices.ContainsFunc(s.keys.list, doubtful)
}
