package jsontext

import "github.com/binlogsql/binlogsql/internal/interrupt"

// Merger appends what two documents become. That is of no use once the check has stopped it.
type Merger func(check *interrupt.Check, dst []byte, d, other Document) []byte

// AppendPatched is JSON_MERGE_PATCH.
func AppendPatched(check *interrupt.Check, dst []byte, d, patch Document) []byte {
	if patch.Kind() != Object {
		return append(dst, patch...)
	}
	return appendCombined(check, dst, d, patch, appendPatchedMember)
}

func appendPatchedMember(check *interrupt.Check, dst []byte, held, patch Document) []byte {
	if patch.Kind() == Null {
		return dst
	}
	return AppendPatched(check, dst, held, patch)
}

// AppendMerged is JSON_MERGE_PRESERVE.
func AppendMerged(check *interrupt.Check, dst []byte, d, other Document) []byte {
	switch {
	case d == "":
		return append(dst, other...)
	case d.Kind() != Object || other.Kind() != Object:
		return AppendArray(dst, []Document{d.elementText(), other.elementText()})
	}
	return appendCombined(check, dst, d, other, AppendMerged)
}

// appendCombined appends d's members, and for each key of other what combine appends, if anything.
func appendCombined(check *interrupt.Check, dst []byte, d, other Document, combine Merger) []byte {
	members, start := d.sortedMembers(make([]Member, 0, fewMembers)), len(dst)
	own := len(members)
	for key, added := range other.Items() {
		name, from := key.Unquote(), len(dst)
		at, found := findMember(members[:own], name)
		if !found {
			at, members = len(members), append(members, Member{Key: name, quoted: key})
		}
		if check.Stopped(len(key) + len(added) + len(members[at].Value)) {
			return dst
		}
		dst = combine(check, dst, members[at].Value, added)
		members[at].Value = View(dst[from:])
	}
	if check.Stopped(len(dst) - start) {
		return dst
	}
	return moveDown(appendSorted(dst, sortMembersUntil(check, members)), start, len(dst))
}
