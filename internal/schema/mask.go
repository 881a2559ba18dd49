package schema

import (
	"cmp"
	"slices"
	"strings"

	"github.com/binlogsql/binlogsql/decoder/row"
	"github.com/binlogsql/binlogsql/internal/schema/ddl"
	"github.com/binlogsql/binlogsql/internal/token"
)

const masked = "'" + row.Mask + "'"

// Mask replaces the passwords and password hashes in a statement whose default
// database is not known. Statement.Masked does better where it is.
func Mask(text string) string { return Statement{Text: text}.Masked() }

// Masked is the statement's text with the server's passwords and their hashes replaced.
// An application's own data is left alone, whatever its columns are called.
func (s Statement) Masked() string {
	if !mayHoldSecrets(s.Text) {
		return s.Text
	}
	secrets := s.secrets()
	// From a client with a single-byte character set, U+00A0 is a space. Two spaces keep the offsets.
	if spaced := s; strings.Contains(s.Text, "\u00a0") {
		spaced.Text = strings.ReplaceAll(s.Text, "\u00a0", "  ")
		secrets = append(secrets, spaced.secrets()...)
	}
	if len(secrets) == 0 {
		return s.Text
	}
	slices.SortFunc(secrets, func(a, b span) int { return cmp.Compare(a.start, b.start) })
	var out strings.Builder
	done := 0
	for _, secret := range secrets {
		if secret.start >= done {
			out.WriteString(s.Text[done:secret.start] + masked)
		}
		done = max(done, secret.end)
	}
	return out.String() + s.Text[done:]
}

func (s Statement) secrets() []span {
	outline := ddl.Outline(s.Text, s.Context())
	m := masker{data: outline.Writes && outline.Type != ddl.CreateTable}
	for _, table := range outline.Tables {
		if m.data && row.IsAccountTable(table.Table) {
			m.everything = m.everything || strings.EqualFold(table.Schema, "mysql")
			m.hashes = m.hashes || table.Schema == ""
		}
	}
	// An original query comes without its SQL mode, so both readings of a backslash are masked.
	m.scan(s.Text, token.Dialect{MariaDB: true})
	if strings.Contains(s.Text, `\`) {
		m.scan(s.Text, token.Dialect{MariaDB: true, NoBackslashEscapes: true})
	}
	return m.secrets
}

// mayHoldSecrets looks for a word that every rule needs.
func mayHoldSecrets(text string) bool {
	for i := 0; i+2 < len(text); i++ {
		var word string
		switch uint16(text[i]|0x20)<<8 | uint16(text[i+1]|0x20) {
		case 'p'<<8 | 'a':
			word = "password"
		case 'i'<<8 | 'd':
			word = "identified"
		case 'c'<<8 | 'o':
			word = "connection"
		case 'u'<<8 | 's':
			word = "user"
		case 'p'<<8 | 'r':
			word = "priv"
		case 's'<<8 | 'e':
			word = "servers"
		case 'm'<<8 | 'a':
			word = "master_info"
		case 'p'<<8 | 'w':
			word = "pwd"
		case 's'<<8 | 'p':
			word = "spider_"
		case 'n'<<8 | 'd':
			word = "ndb_s"
		default:
			continue
		}
		// A longer word, such as user_id or private, does not count.
		end := i + len(word)
		if end <= len(text) && strings.EqualFold(text[i:end], word) && (end == len(text) || word == "password" || word == "spider_" || word == "ndb_s" || !token.IsWordByte(text[end])) {
			return true
		}
	}
	return false
}

type span struct{ start, end int }

type masker struct {
	// data tells that strings are rows' values. Of a write to an account table, everything
	// is masked, or only hashes where the database is not known.
	data, everything, hashes bool
	// nested tells that the text is the inside of a string.
	nested  bool
	secrets []span
}

func (m *masker) scan(text string, dialect token.Dialect) {
	var (
		account   bool // After IDENTIFIED or SET PASSWORD.
		before    token.Token
		assigned  token.Token // What stands before the "=", if before is one.
		arguments int         // Depth inside PASSWORD(.
	)
	for s := token.Scan(text, dialect); !s.Done(); {
		first := s.Token
		if last, ok := literal(&s); ok {
			if m.everything || arguments > 0 || account && before.IsAny("BY", "AS", "USING", "REPLACE", "=") ||
				m.isSecret(cmp.Or(assigned, before), last) {
				m.secrets = append(m.secrets, span{first.Start, last.End()})
			}
			before, assigned = last, token.Token{}
			continue
		}
		assigned = token.Token{}
		switch t := s.Next(); {
		case t.Is(";"):
			account = false
		case t.Is("IDENTIFIED") && s.IsAny("BY", "WITH", "VIA"), t.Is("PASSWORD") && before.Is("SET") && !m.data:
			account = true
		case t.Is("(") && (arguments > 0 || before.IsAny("PASSWORD", "OLD_PASSWORD")):
			arguments++
		case t.Is(")") && arguments > 0:
			arguments--
		case t.Is("="):
			assigned = before
		}
		before = first
	}
}

// literal moves past a string or hexadecimal literal with its prefixes and continuations,
// and returns its last token.
func literal(s *token.Scanner) (last token.Token, ok bool) {
	if s.Kind == token.Word && strings.HasPrefix(s.Raw, "0x") {
		return s.Next(), true
	}
	if s.Kind == token.Word && (s.Raw[0] == '_' || s.IsAny("x", "n", "b")) {
		ahead := *s
		ahead.Next()
		ahead.TakeAny("x", "b")
		if ahead.Kind == token.String || strings.HasPrefix(ahead.Raw, "0x") {
			*s = ahead
			return literal(s)
		}
	}
	for s.Kind == token.String {
		last, ok = s.Next(), true
	}
	return last, ok
}

// isHash knows the forms that account tables hold, in lower case.
func isHash(content string) bool {
	return len(content) == 41 && content[0] == '*' || strings.Contains(content, `"authentication_string"`) ||
		strings.HasPrefix(content, "$a$") || strings.HasPrefix(content, "$5$") || strings.HasPrefix(strings.TrimPrefix(content, "0x"), "244124")
}

// isSecret judges a literal by the word that introduces it and by its content.
func (m *masker) isSecret(label, literal token.Token) bool {
	if m.data && !m.hashes {
		return false
	}
	name, content := strings.ToLower(label.Value()), strings.ToLower(literal.Value())
	if isHash(content) || name == "authentication_string" {
		return true
	}
	if m.data {
		return false
	}
	if label.Kind == token.Word && strings.HasSuffix(name, "password") {
		return true
	}
	// Engines that reach other servers take a URL or a list of settings.
	if _, address, _ := strings.Cut(content, "://"); strings.Contains(address[:max(0, strings.LastIndex(address, "@"))], ":") ||
		strings.Contains(content, "password=") || strings.Contains(content, "pwd=") {
		return true
	}
	if m.nested || !mayHoldSecrets(content) {
		return false
	}
	// A routine can hold a statement in a string.
	inner := masker{nested: true}
	inner.scan(content, token.Dialect{})
	return len(inner.secrets) > 0
}
