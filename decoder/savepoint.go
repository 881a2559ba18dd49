package decoder

import (
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

type savepoint struct {
	Name string
	At   mark
}

// savepointName drops the quoting, which depends on the session, and the case
// and accents, which the server ignores.
func savepointName(quoted []byte) string {
	name := string(quoted)
	if last := len(name) - 1; last > 0 && (name[0] == '`' || name[0] == '"') {
		name = strings.ReplaceAll(name[1:last], name[:1]+name[:1], name[:1])
	}
	return strings.Map(func(r rune) rune {
		if unicode.Is(unicode.Mn, r) {
			return -1
		}
		return unicode.ToUpper(r)
	}, norm.NFD.String(strings.ReplaceAll(name, "ß", "s")))
}

func (b *builder) rollBackTo(name string) {
	// A savepoint set before the first logged change is not itself logged.
	var target savepoint
	for len(b.savepoints) > 0 && target.Name == "" {
		if last := b.savepoints[len(b.savepoints)-1]; last.Name == name {
			target = last
		} else {
			b.savepoints = b.savepoints[:len(b.savepoints)-1]
		}
	}
	for len(b.undone) > 0 && b.undone[len(b.undone)-1].From.Events >= target.At.Events {
		b.undone = b.undone[:len(b.undone)-1]
	}
	b.undone = append(b.undone, undone{target.At, b.Transaction.Events})
	b.Transaction.forget(target.At)
	b.maps.transaction++
}
