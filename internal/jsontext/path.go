package jsontext

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unsafe"

	"github.com/binlogsql/binlogsql/internal/interrupt"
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

// One is the value at a path that is not Many, or "" if there is none.
func (p Path) One(d Document) Document {
	for _, l := range p {
		switch {
		case l.kind == oneMember:
			d = d.fromMember(l.member)
		case l.from >= 0:
			d = d.fromElement(l.from)
		case d.Kind() == Array:
			d = d.fromElement(d.Len() + l.from)
		default:
			d = d.fromElement(1 + l.from)
		}
	}
	return d.First()
}

// Wraps tells whether the path indexes a value that is no array. Most functions
// take such a value for its own element 0; JSON_KEYS does not.
func (p Path) Wraps(d Document) bool {
	for i, l := range p {
		if l.kind == oneElement && d != "" && d.Kind() != Array {
			return true
		}
		d = p[i : i+1].One(d)
	}
	return false
}

// Find appends the values that the path matches in a document.
func (p Path) Find(ctx context.Context, found []Document, d Document) ([]Document, error) {
	check, start := interrupt.On(ctx), len(found)
	// Only after ** can one value lie within another, and so be reached twice.
	nested := false
	found = append(found, d)
	for i, l := range p {
		end := len(found)
		var seen map[*byte]bool
		if nested {
			seen = map[*byte]bool{}
		}
		for _, value := range found[start:end] {
			if check.Stopped(len(value)) {
				return found[:start], check.Err()
			}
			if seen[value.identity()] && l.kind == everyDepth {
				continue
			}
			from := len(found)
			if found = p[i:i+1].appendMatches(&check, found, value); nested {
				found = found[:from+len(withoutSeen(&check, found[from:], seen))]
			}
		}
		found, nested = append(found[:start], found[end:]...), nested || l.kind == everyDepth
	}
	return found, check.Err()
}

// appendMatches is for a path of one leg.
func (p Path) appendMatches(check *interrupt.Check, found []Document, d Document) []Document {
	switch l := p[0]; l.kind {
	case oneMember, oneElement:
		if d = p.One(d); d != "" {
			found = append(found, d)
		}
	case everyDepth:
		found = append(found, d)
		for _, value := range d.Items() {
			if check.Stopped(len(value)) {
				break
			}
			found = p.appendMatches(check, found, value)
		}
	case everyMember, everyElement:
		if (d.Kind() == Object) == (l.kind == everyMember) {
			for _, value := range d.Items() {
				if found = append(found, value); check.Stopped(len(value)) {
					break
				}
			}
		}
	default:
		start := len(found)
		found = d.appendElements(found)
		from, to, count := l.from, l.to, len(found)-start
		if from < 0 {
			from += count
		}
		if to < 0 {
			to += count
		}
		from = min(max(from, 0), count)
		found = append(found[:start], found[start+from:start+max(from, min(to+1, count))]...)
	}
	return found
}

// identity tells apart the values within one document, which are slices of its text.
func (d Document) identity() *byte { return unsafe.StringData(string(d)) }

func withoutSeen(check *interrupt.Check, values []Document, seen map[*byte]bool) []Document {
	return slices.DeleteFunc(values, func(d Document) bool {
		if check.Stopped(1) || seen[d.identity()] {
			return true
		}
		seen[d.identity()] = true
		return false
	})
}
