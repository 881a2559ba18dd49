package jsontext

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unsafe"
)

// Step is one leg of a plain path: an object's member, or an array's element.
type Step struct {
	Member string
	// Index is -1 for a member. As in MySQL, element 0 of a value that is not
	// an array is that value.
	Index int
}

type legKind uint8

const (
	oneMember legKind = iota
	everyMember
	oneElement
	elementRange
	everyElement
	everyDepth
)

// A leg's negative bounds count from the end: -1 is "last".
type leg struct {
	kind     legKind
	member   string
	from, to int
}

// Path is a parsed MySQL JSON path.
type Path []leg

// maxLegs is MySQL's nesting limit; it also bounds the recursion.
const maxLegs = 100

var legPattern = sync.OnceValue(func() *regexp.Regexp {
	const bound = `(\d{1,9}|last(?:\s*-\s*\d{1,9})?)`
	return regexp.MustCompile(`^\s*(?:\.\s*(\*|"(?:[^"\\\x00-\x1f]|\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})*"|[\pL\p{Nl}_$][\pL\p{Nl}\p{Nd}\p{Mn}\p{Mc}\p{Pc}$]*)` +
		`|\[\s*(?:(\*)|` + bound + `(?:\s+to\s+` + bound + `)?)\s*\]|(\*\*))`)
})

// ParsePath reads a path such as $.items[0]."unit price".
func ParsePath(text string) (Path, error) {
	rest, ok := strings.CutPrefix(strings.TrimSpace(text), "$")
	if !ok {
		return nil, fmt.Errorf("Invalid JSON path expression '%s': a path starts with $, as in '$.%s'", text, strings.TrimLeft(text, "."))
	}
	var path Path
	for rest != "" && len(path) < maxLegs {
		match := legPattern().FindStringSubmatch(rest)
		if match == nil {
			break
		}
		next := readLeg(match)
		backwards := next.kind == elementRange && (next.from < 0) == (next.to < 0) && next.from > next.to
		after := rest[len(match[0]):]
		if backwards || next.kind == everyDepth && (after == "" || after[0] == '*') {
			break
		}
		path, rest = append(path, next), after
	}
	if rest != "" {
		return nil, fmt.Errorf(`Invalid JSON path expression '%s' near '%s': write a key that is not a plain word in double quotes, as in '$."unit price"'`, text, rest)
	}
	return path, nil
}

func readLeg(match []string) leg {
	switch member, star, from, to := match[1], match[2], match[3], match[4]; {
	case member == "*":
		return leg{kind: everyMember}
	case strings.HasPrefix(member, `"`):
		return leg{kind: oneMember, member: Document(member).Unquote()}
	case member != "":
		return leg{kind: oneMember, member: member}
	case star != "":
		return leg{kind: everyElement, to: -1}
	case to != "":
		return leg{kind: elementRange, from: readBound(from), to: readBound(to)}
	case from != "":
		return leg{kind: oneElement, from: readBound(from), to: readBound(from)}
	}
	return leg{kind: everyDepth}
}

func readBound(text string) int {
	n, _ := strconv.Atoi(strings.TrimLeft(text, "last- \t\r\n\f"))
	if text[0] == 'l' {
		return -1 - n
	}
	return n
}

// Many tells whether the path can match more than one value.
func (p Path) Many() bool {
	return slices.ContainsFunc(p, func(l leg) bool { return l.kind != oneMember && l.kind != oneElement })
}

// Steps gives the path as plain steps, unless it has a wildcard, a range or "last".
func (p Path) Steps() ([]Step, bool) {
	steps := make([]Step, len(p))
	for i, l := range p {
		switch {
		case l.kind == oneMember:
			steps[i] = Step{Member: l.member, Index: -1}
		case l.kind == oneElement && l.from >= 0:
			steps[i] = Step{Index: l.from}
		default:
			return nil, false
		}
	}
	return steps, true
}

// Find appends the values that the path matches in a document.
func (p Path) Find(found []Document, d Document) []Document {
	if len(p) > 0 && p[0].kind == oneMember {
		if d = d.Member(p[0].member); d == "" {
			return found
		}
		return p[1:].Find(found, d)
	}
	level := []Document{d}
	for _, l := range p {
		var next []Document
		for _, value := range level {
			next = l.find(next, value)
		}
		if level = next; l.kind == everyDepth || len(level) > 1 && l.kind != oneMember {
			level = withoutRepeats(level)
		}
	}
	return append(found, level...)
}

func (l leg) find(found []Document, d Document) []Document {
	switch l.kind {
	case oneMember:
		return Path{l}.Find(found, d)
	case everyDepth:
		found = append(found, d)
		for _, value := range d.Items() {
			found = l.find(found, value)
		}
	case everyMember, everyElement:
		if (d.Kind() == Object) == (l.kind == everyMember) {
			for _, value := range d.Items() {
				found = append(found, value)
			}
		}
	default:
		elements := d.Elements()
		from, to := l.from, l.to
		if from < 0 {
			from += len(elements)
		}
		if to < 0 {
			to += len(elements)
		}
		if from, to = max(from, 0), min(to+1, len(elements)); from < to {
			found = append(found, elements[from:to]...)
		}
	}
	return found
}

// withoutRepeats drops values that were reached twice. Values are slices of
// one text, so a value's address is its identity.
func withoutRepeats(values []Document) []Document {
	seen := make(map[*byte]bool, len(values))
	return slices.DeleteFunc(values, func(d Document) bool {
		repeat := seen[unsafe.StringData(string(d))]
		seen[unsafe.StringData(string(d))] = true
		return repeat
	})
}
