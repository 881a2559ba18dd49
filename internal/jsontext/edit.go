package jsontext

import (
	"fmt"
	"strings"
)

// Patched is JSON_MERGE_PATCH.
func (d Document) Patched(patch Document) (_ Document, err error) {
	if patch.Kind() != Object {
		return patch, nil
	}
	members := d.members()
	for key, change := range patch.Items() {
		held, _ := members[key.Unquote()].(Document)
		if change.Kind() == Null {
			delete(members, key.Unquote())
		} else if members[key.Unquote()], err = held.Patched(change); err != nil {
			return "", err
		}
	}
	return Of(members)
}

// Merged is JSON_MERGE_PRESERVE.
func (d Document) Merged(other Document) (_ Document, err error) {
	if d.Kind() != Object || other.Kind() != Object {
		return ArrayOf(append(d.Elements(), other.Elements()...)), nil
	}
	members := d.members()
	for key, added := range other.Items() {
		if held, ok := members[key.Unquote()].(Document); ok {
			if added, err = held.Merged(added); err != nil {
				return "", err
			}
		}
		members[key.Unquote()] = added
	}
	return Of(members)
}

func (d Document) members() map[string]any {
	members := map[string]any{}
	if d.Kind() == Object {
		for key, member := range d.Items() {
			members[key.Unquote()] = member
		}
	}
	return members
}

// AppendPretty is JSON_PRETTY. It stops early once dst is longer than limit.
func (d Document) AppendPretty(dst []byte, depth, limit int) []byte {
	if d.Len() == 0 {
		return append(dst, d...)
	}
	before := d[0]
	for key, item := range d.Items() {
		if len(dst) > limit {
			return dst
		}
		dst = append(append(dst, before, '\n'), strings.Repeat("  ", depth+1)...)
		if key != "" {
			dst = append(append(dst, key...), ": "...)
		}
		dst, before = item.AppendPretty(dst, depth+1, limit), ','
	}
	return append(append(append(dst, '\n'), strings.Repeat("  ", depth)...), d[len(d)-1])
}

// Search yields the path, under prefix, of each string that matches, until yield returns false.
func (d Document) Search(prefix string, matches func(Document) bool, yield func(path string) bool) bool {
	if d.Kind() == String {
		return !matches(d) || yield(prefix)
	}
	index := 0
	for key, item := range d.Items() {
		step := fmt.Sprintf("[%d]", index)
		if key != "" {
			step = "." + key.Unquote()
			if match := legPattern().FindStringSubmatch(step); match == nil || match[1] != step[1:] || strings.ContainsAny(step, `*"`) {
				step = "." + string(key)
			}
		}
		if index++; !item.Search(prefix+step, matches, yield) {
			return false
		}
	}
	return true
}
