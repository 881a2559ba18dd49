package netchanges

import (
	"slices"

	"github.com/binlogsql/binlogsql/engine/internal/past"
	"github.com/binlogsql/binlogsql/internal/sqltype"
	"github.com/binlogsql/binlogsql/internal/vector"
)

// A server before MySQL 9.6 does not log what a foreign key does to the table. So the row that a key's last change left
// is followed through the cascades that came after: it may be deleted, or have other values in that key's columns.

// follow tells what became of the row that a change of the current batch left.
func (c *changeReader) follow(at int32) (deleted bool, changed []past.Cell, _ error) {
	if c.aftermath == nil {
		return false, nil, nil
	}
	if c.follower == nil {
		c.follower = c.aftermath.NewFollower()
	}
	change, err := c.reader.Change(at)
	if err != nil {
		return false, nil, err
	}
	offset, index := c.reader.Place(at)
	return c.follower.Follow(c.reader.Stream(at), change, past.Moment{Offset: offset, Index: index})
}

// withCascades returns a copy of a new_ field's values, in which some rows have those that cascades gave them.
func (c *changeReader) withCascades(f field, v *vector.Vector, rows []int32) (*vector.Vector, error) {
	followed, own := &c.followed[f], c.sources[f].Type
	followed.Reset(len(v.Words), v.Textual)
	for _, at := range rows {
		_, changed, err := c.follow(at)
		if err != nil {
			return nil, err
		}
		value := v.Value(at)
		if i := slices.IndexFunc(changed, func(cell past.Cell) bool { return cell.Index == c.indexIn(c.reader.Stream(at).Definition().Table, f) }); i >= 0 {
			value = changed[i].Value
			if convert := sqltype.Recast(changed[i].Type, own); convert != nil && !value.IsNull() {
				value, _ = convert(value) // The field's type holds the values of all the column's.
			}
		}
		followed.Set(at, value)
	}
	return followed, nil
}

// digestAfter is that of the row that a change of the current batch left, as cascades then left it.
func (c *changeReader) digestAfter(d *digester, at int32) (digest, error) {
	_, changed, err := c.follow(at)
	if err != nil {
		return digest{}, err
	}
	change, err := c.reader.Change(at)
	if err != nil {
		return digest{}, err
	}
	return d.digestOf(change, true, changed...), nil
}
