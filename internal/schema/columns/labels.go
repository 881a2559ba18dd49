package columns

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/binlogsql/binlogsql/internal/charset"
	"github.com/binlogsql/binlogsql/internal/schema/ddl"
)

// labels returns an ENUM's or SET's members as a column of this collation holds them, or nil.
// A server converts each from the client's character set to the connection's, and from
// that to the column's. So 'é' from a binary client is "Ã©" in a latin1 column.
func (s *Server) labels(d *ddl.Column, collation uint16) []string {
	set := charset.Of(collation)
	// SHOW CREATE TABLE prints labels as they are stored, but with "?" for what utf8mb3 lacks.
	if s.Printed && (set == nil || set.HasAllPlanes() || collation == charset.Binary) && slices.ContainsFunc(d.Labels, hasQuestionMark) {
		return nil
	}
	if s.Printed && set == nil {
		set, collation = charset.Of(utf8mb4Bin), utf8mb4Bin
	}
	client, connection := charset.Of(cmp.Or(s.Client, utf8mb4Bin)), charset.Of(cmp.Or(s.Connection, utf8mb4Bin))
	if set == nil || client == nil || connection == nil {
		return trimmed(plain(d.Labels))
	}
	var stored [][]byte
	for i, label := range d.Labels {
		content, ok := []byte(label), true
		if !d.Literal[i] {
			content, ok = client.Encode(nil, label)
			ok = ok && (client.IsUTF8() || utf8.ValidString(label))
			for _, step := range [...][2]*charset.Charset{{client, connection}, {connection, set}} {
				if ok {
					content, ok = recode(content, step[0], step[1])
				}
			}
		}
		if !ok {
			return nil
		}
		stored = append(stored, content)
	}
	if collation == charset.Binary {
		return decoded(stored, collation)
	}
	return trimmed(decoded(stored, collation))
}

func hasQuestionMark(label string) bool { return strings.Contains(label, "?") }

// recode converts text as a server does. It reports false for bytes that are no character.
func recode(text []byte, from, to *charset.Charset) ([]byte, bool) {
	if binary := charset.Of(charset.Binary); from == to || from == binary || to == binary {
		return text, true
	}
	text, ok := from.Decode(nil, text)
	text, _ = to.Encode(nil, string(text))
	return text, ok
}

// decoded turns a column's labels into UTF-8. It returns nil if one has bytes that are no
// character, since the servers then show different things.
func decoded(stored [][]byte, collation uint16) []string {
	var labels []string
	for _, content := range stored {
		label := string(charset.AppendUTF8(nil, collation, content))
		if again, _ := charset.Of(collation).Encode(nil, label); collation != charset.Binary && string(again) != string(content) {
			return nil
		}
		labels = append(labels, label)
	}
	return labels
}

// plain returns labels that read the same whatever the character set, or else nil.
func plain(labels []string) []string {
	if slices.ContainsFunc(labels, func(label string) bool {
		return strings.ContainsFunc(label, func(r rune) bool { return r == 0 || r > 127 })
	}) {
		return nil
	}
	return labels
}

func trimmed(labels []string) []string {
	labels = slices.Clone(labels)
	for i := range labels {
		labels[i] = strings.TrimRight(labels[i], " ")
	}
	return labels
}

// reinterpret follows labels through CONVERT TO CHARACTER SET, which keeps their bytes and
// so may garble them: "é" in utf8mb4 becomes "Ã©" in latin1.
func reinterpret(labels []string, from, to uint16) []string {
	old, set := charset.Of(from), charset.Of(to)
	// SHOW CREATE TABLE prints a garbled label as "?", or as nothing, and another conversion may mend it.
	mayBeGarbled := slices.Contains(labels, "") || slices.ContainsFunc(labels, hasQuestionMark)
	if mayBeGarbled && (set == nil || old != set && old.IsUTF8() && !set.IsUTF8()) {
		return nil
	}
	if old == nil {
		old, labels = charset.Of(utf8mb4Bin), plain(labels)
	}
	var stored [][]byte
	for _, label := range labels {
		content, _ := old.Encode(nil, label)
		stored = append(stored, content)
	}
	if set == nil {
		return plain(decoded(stored, utf8mb4Bin))
	}
	return decoded(stored, to)
}

// The reasons for which a named column has no labels.
var (
	ErrChangedLater = errors.New("a later statement changes the column, and no log tells what it was")
	ErrNoCharset    = errors.New("they depend on its database's character set, which these logs do not give")
	ErrUnprintable  = errors.New("its definition has some that the server does not show as they are")
)

// WhyNoLabels is for an ENUM or SET to which Merge gave none.
func (s *Shape) WhyNoLabels(column int) error {
	switch c := &s.Columns[column]; {
	case c.Definition == nil, c.converted && c.collation == 0:
		return ErrChangedLater
	case c.collation == 0:
		return ErrNoCharset
	}
	return ErrUnprintable
}
