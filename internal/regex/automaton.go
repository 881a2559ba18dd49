package regex

import (
	"encoding/binary"
	"regexp/syntax"
	"slices"
	"unicode/utf8"

	"github.com/binlogsql/binlogsql/internal/interrupt"
)

// automaton tells whether a program matches, in one look-up for each character. Go's own
// matcher is some fifty times slower. It is a lazy DFA: a state is a set of places in the program,
// and each state and each step from it is worked out when a text first needs it.
type automaton struct {
	program *syntax.Prog
	// anchored is set if a match can only begin at the start.
	anchored bool

	start  *state
	states map[string]*state
	// size is about how many bytes the states take.
	size int

	// These are for working out a step.
	visited        []bool
	stack, targets []uint32
	key            []byte
}

type state struct {
	// previous stands for the last character, as far as ^ and \b can tell: -1, '\n', 'a' or ' '.
	previous rune
	places   []uint32

	// settled is set for the two states that no more text can change.
	settled, matched bool
	ascii            [utf8.RuneSelf]*state
	others           map[rune]*state
	atEnd            *state
}

var matched, failed = &state{settled: true, matched: true}, &state{settled: true}

// maxSize is the size at which all the states are forgotten.
const maxSize = 2 << 20

const endOfText = -1

func newAutomaton(program *syntax.Prog) *automaton {
	a := &automaton{program: program, anchored: program.StartCond()&syntax.EmptyBeginText != 0, visited: make([]bool, len(program.Inst))}
	a.forget()
	return a
}

func (a *automaton) forget() {
	a.start, a.states, a.size = &state{previous: -1}, map[string]*state{}, 0
}

func (a *automaton) matches(check *interrupt.Check, text string) bool {
	const stretch = 4096
	s := a.start
	for at := 0; at < len(text); {
		for end := min(at+stretch, len(text)); at < end && text[at] < utf8.RuneSelf; at++ {
			next := s.ascii[text[at]]
			if next == nil || next.settled {
				break
			}
			s = next
		}
		if at == len(text) {
			break
		}
		r, size := utf8.DecodeRuneInString(text[at:])
		if s, at = a.next(check, s, r), at+size; s.settled {
			return s.matched
		}
		if check.Stopped(min(len(text), stretch)) {
			return false
		}
	}
	if s.atEnd == nil {
		s.atEnd = a.step(check, s, endOfText)
	}
	return s.atEnd.matched
}

func (a *automaton) next(check *interrupt.Check, s *state, r rune) *state {
	if r < utf8.RuneSelf {
		if s.ascii[r] == nil {
			s.ascii[r] = a.step(check, s, r)
		}
		return s.ascii[r]
	}
	next := s.others[r]
	if next == nil {
		if next = a.step(check, s, r); s.others == nil {
			s.others = map[rune]*state{}
		}
		s.others[r], a.size = next, a.size+32
	}
	return next
}

// step follows the instructions that read nothing, and then those that read r.
func (a *automaton) step(check *interrupt.Check, s *state, r rune) *state {
	check.Stopped(len(a.visited))
	clear(a.visited)
	holds := syntax.EmptyOpContext(s.previous, r)
	a.stack, a.targets = append(append(a.stack[:0], s.places...), uint32(a.program.Start)), a.targets[:0]
	for len(a.stack) > 0 {
		place := a.stack[len(a.stack)-1]
		if a.stack = a.stack[:len(a.stack)-1]; a.visited[place] {
			continue
		}
		a.visited[place] = true
		switch i := &a.program.Inst[place]; i.Op {
		case syntax.InstMatch:
			return matched
		case syntax.InstFail:
		case syntax.InstAlt, syntax.InstAltMatch:
			a.stack = append(a.stack, i.Out, i.Arg)
		case syntax.InstCapture, syntax.InstNop:
			a.stack = append(a.stack, i.Out)
		case syntax.InstEmptyWidth:
			if syntax.EmptyOp(i.Arg)&^holds == 0 {
				a.stack = append(a.stack, i.Out)
			}
		default:
			if i.MatchRune(r) {
				a.targets = append(a.targets, i.Out)
			}
		}
	}
	if r == endOfText || a.anchored && len(a.targets) == 0 {
		return failed
	}
	slices.Sort(a.targets)
	return a.stateOf(r, slices.Compact(a.targets))
}

func (a *automaton) stateOf(previous rune, places []uint32) *state {
	if syntax.IsWordChar(previous) {
		previous = 'a'
	} else if previous != '\n' {
		previous = ' '
	}
	a.key = append(a.key[:0], byte(previous))
	for _, place := range places {
		a.key = binary.AppendUvarint(a.key, uint64(place))
	}
	if a.size > maxSize {
		a.forget()
	}
	s := a.states[string(a.key)]
	if s == nil {
		s = &state{previous: previous, places: slices.Clone(places)}
		a.states[string(a.key)], a.size = s, a.size+8*len(s.ascii)+8*len(places)
	}
	return s
}
