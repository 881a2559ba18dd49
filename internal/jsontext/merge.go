package jsontext

// AppendPatched is JSON_MERGE_PATCH.
func (d Document) AppendPatched(dst []byte, patch Document) []byte {
	if patch.Kind() != Object {
		return append(dst, patch...)
	}
	return d.appendCombined(dst, patch, func(held Document, dst []byte, change Document) []byte {
		if change.Kind() == Null {
			return dst
		}
		return held.AppendPatched(dst, change)
	})
}

// AppendMerged is JSON_MERGE_PRESERVE.
func (d Document) AppendMerged(dst []byte, other Document) []byte {
	switch {
	case d == "":
		return append(dst, other...)
	case d.Kind() != Object || other.Kind() != Object:
		return AppendArray(dst, []Document{d.elementText(), other.elementText()})
	}
	return d.appendCombined(dst, other, Document.AppendMerged)
}

// appendCombined appends d's members, and for each key of other what combine appends, if anything.
func (d Document) appendCombined(dst []byte, other Document, combine func(held Document, dst []byte, added Document) []byte) []byte {
	members, start := d.sortedMembers(make([]Member, 0, fewMembers)), len(dst)
	own := len(members)
	for key, added := range other.Items() {
		var held Document
		name, from := key.Unquote(), len(dst)
		if at, found := findMember(members[:own], name); found {
			held = members[at].Value
		}
		dst = combine(held, dst, added)
		members = append(members, Member{Key: name, Value: View(dst[from:]), quoted: key})
	}
	return moveDown(AppendObject(dst, members), start, len(dst))
}
