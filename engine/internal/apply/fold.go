package apply

import (
	"bytes"
	"encoding/binary"
	"slices"

	"github.com/binlogsql/binlogsql/decoder/row"
	"github.com/binlogsql/binlogsql/decoder/value"
)

// Folder spares a server the changes to rows that the same batch has just written. No reader could have seen the
// values in between, and a missing row or a duplicate key still shows. Reusing a Folder avoids allocation.
//
//	INSERT (1, 'new')   UPDATE (1, 'new') → (1, 'paid')    becomes    INSERT (1, 'paid')
//	INSERT (2, 'new')   DELETE (2, 'new')                  becomes    a check that no row has the key 2
type Folder struct {
	change row.Change
	// latest has an entry for each key that is updated or deleted.
	latest      map[string]*foldable
	key, newKey []byte
}

// foldable is the latest change to a key, if a later one can be folded into it.
type foldable struct {
	exists bool
	// index is the change's in the folded group, and beforeSize the size of its before image.
	index, beforeSize int
	// isFirstInsert is true if the change is an insert, and the group's first change to this key.
	isFirstInsert bool
	// isSeen is true once the group has had any change to this key.
	isSeen bool
}

// briefRow is one that a group inserts and deletes, by the indexes of those changes, with its AUTO_INCREMENT value.
type briefRow struct {
	insert, deletion int
	number           uint64
}

// folded is a group of a batch in fewer rows.
type folded struct {
	rows []Rows
	// absent are inserts that are left out with their deletes. Their keys must be free before the group is written.
	absent []Rows
}

// Fold works on the groups that are one table's, where nothing but the primary key gives the rows an order.
func (f *Folder) Fold(b *Batch, ties *Ties) {
	b.folded = map[int]folded{}
	for i, group := range b.groups {
		m := group[0].Mapping
		_, isTied := ties.Family(m.Target.Name)
		if !isTied && m.Target.HasOnlyPrimaryKey() && len(m.PrimaryKey) > 0 && m.IsWritable() &&
			slices.ContainsFunc(group, func(r Rows) bool { return r.Form.Kind != row.Insert }) &&
			!slices.ContainsFunc(group, func(r Rows) bool { return r.Mapping != m || !r.Form.Full() }) {
			b.folded[i] = f.fold(b, group)
		}
	}
}

func (f *Folder) fold(b *Batch, group []Rows) (result folded) {
	f.findChangedKeys(group)
	c, m, all := &f.change, group[0].Mapping, make([]Rows, 0, len(group)+len(f.latest))
	var brief []briefRow
	var highest uint64
	for _, rest := range group {
		// The first passed rows of rest, which take passedSize bytes, stay as they are.
		passed, passedSize := uint32(0), 0
		for c.ResetTo(rest.Form, m.Table.Table, rest.Data); c.Next(); {
			f.readKeys(m)
			found, left := f.latest[string(f.key)], f.latest[string(f.newKey)]
			if rest.Form.Kind == row.Insert {
				highest = max(highest, m.autoIncrementOf(&c.After))
			}
			if found == nil && left == nil {
				passed, passedSize = passed+1, passedSize+c.Size
				continue
			}
			if passed > 0 {
				all, passed, passedSize = append(all, rest.cut(passed, passedSize)), 0, 0
			}
			one := rest.cut(1, c.Size)
			if found != nil && found == left && found.exists {
				into := &all[found.index]
				into.Data = b.keep(into.Data[:found.beforeSize], c.LoggedAfter())
				continue
			}
			if found != nil {
				if one.Form.Kind == row.Delete && found.exists && found.isFirstInsert {
					brief = append(brief, briefRow{found.index, len(all), m.autoIncrementOf(&c.Before)})
				}
				*found = foldable{isSeen: true}
			}
			if left != nil {
				*left = foldable{true, len(all), c.Size - len(c.LoggedAfter()), one.Form.Kind == row.Insert && !left.isSeen, true}
			}
			all = append(all, one)
		}
		if len(rest.Data) > 0 {
			all = append(all, rest)
		}
	}
	for _, p := range brief {
		// The table's counter must rise as the source's did.
		if p.number == 0 || p.number < highest {
			result.absent = append(result.absent, all[p.insert])
			all[p.insert].Data, all[p.deletion].Data = nil, nil
		}
	}
	result.rows = slices.DeleteFunc(all, func(r Rows) bool { return r.Data == nil })
	return result
}

func (f *Folder) findChangedKeys(group []Rows) {
	if f.latest == nil {
		f.latest = map[string]*foldable{}
	}
	clear(f.latest)
	for _, rows := range group {
		for f.change.ResetTo(rows.Form, rows.Mapping.Table.Table, rows.Data); rows.Form.Kind != row.Insert && f.change.Next(); {
			if f.readKeys(rows.Mapping); rows.Form.Kind == row.Delete || bytes.Equal(f.key, f.newKey) {
				f.latest[string(f.key)] = new(foldable)
			}
		}
	}
}

func (f *Folder) readKeys(m *Mapping) {
	f.key, f.newKey = appendKey(f.key[:0], &f.change.Before, m), appendKey(f.newKey[:0], &f.change.After, m)
}

// appendKey goes by bytes, whatever the collation: a row is logged as it is stored. It appends nothing if there is no image.
func appendKey(dst []byte, image *row.Image, m *Mapping) []byte {
	for n := 0; n < len(m.PrimaryKey) && image.Exists(); n++ {
		cell, _ := image.Cell(m.PrimaryKey[n])
		dst = append(binary.AppendUvarint(dst, uint64(len(cell))), cell...)
	}
	return dst
}

// autoIncrementOf is 0 if the table has no such column, or the row's value is not above 0.
func (m *Mapping) autoIncrementOf(image *row.Image) uint64 {
	if m.autoIncrement < 0 {
		return 0
	}
	c := &m.Columns[m.autoIncrement]
	if cell, state := image.Cell(m.autoIncrement); state == row.Present && (c.Sign == value.Unsigned || c.Int(cell) > 0) {
		return c.Uint(cell)
	}
	return 0
}

// cut takes off the first rows, by their number and size.
func (r *Rows) cut(count uint32, size int) Rows {
	first := *r
	first.Data, r.Data, r.Index = r.Data[:size], r.Data[size:], r.Index+count
	return first
}
