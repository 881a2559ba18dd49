package token

import "strings"

// operators are those of more than one byte. None comes after another that it starts with.
var operators = []string{"<=>", "->>", "<=", ">=", "<>", "!=", "<<", ">>", "->", "||", "&&", ":="}

// compound extends the token from start to end, if it begins a number, a variable or an operator.
func (s *Scanner) compound(previous Token, kind Kind, start, end int) (Kind, int) {
	rest := s.text[start:]
	// In t.1e5 the dot and the word make a name, not a number.
	touches := previous.End() == start
	inName := touches && (previous.Is(".") || previous.IsName() && rest[0] == '.')
	if length := numberLength(rest); length > 0 && !inName {
		return Number, start + length
	}
	switch {
	case len(rest) > 1 && rest[1] == '\'' && strings.IndexByte("xXbB", rest[0]) >= 0 && !inName:
		return Number, s.closingQuote(start+1, false)
	case rest[0] == '@':
		return Variable, s.variableEnd(start)
	case kind == Symbol:
		for _, operator := range operators {
			if strings.HasPrefix(rest, operator) {
				return Symbol, start + len(operator)
			}
		}
	}
	return kind, end
}

// numberLength is 0 if the text does not start with a number. A name can start with digits, as 1st and 0xyz do.
func numberLength(text string) int {
	const decimal = "0123456789"
	past := func(from int, digits string) int { return len(text) - len(strings.TrimLeft(text[from:], digits)) }
	end, whole := past(0, decimal), true
	switch {
	case strings.HasPrefix(text, "0x") && past(2, decimal+"abcdefABCDEF") > 2:
		end = past(2, decimal+"abcdefABCDEF")
	case strings.HasPrefix(text, "0b") && past(2, "01") > 2:
		end = past(2, "01")
	default:
		if strings.HasPrefix(text[end:], ".") && past(end+1, decimal) > 1 {
			end, whole = past(end+1, decimal), false
		}
		if exponent := end + 1; end > 0 && exponent < len(text) && text[end]|0x20 == 'e' {
			if text[exponent] == '+' || text[exponent] == '-' {
				exponent++
			}
			if past(exponent, decimal) > exponent {
				end, whole = past(exponent, decimal), false
			}
		}
	}
	if whole && end < len(text) && IsWordByte(text[end]) {
		return 0
	}
	return end
}

func (s *Scanner) variableEnd(start int) int {
	end := start + 1
	if strings.HasPrefix(s.text[end:], "@") {
		end++
	}
	for end < len(s.text) && (IsWordByte(s.text[end]) || s.text[end] == '.') {
		end++
	}
	if last := s.text[end-1]; end < len(s.text) && (last == '@' || last == '.') && strings.IndexByte("`'\"", s.text[end]) >= 0 {
		return s.closingQuote(end, s.text[end] != '`')
	}
	return end
}

// VariableName is a Variable without its @ or @@ and its quotes. A system variable's scope stays, as in session.sql_mode.
func (t Token) VariableName() string {
	name := strings.TrimLeft(t.Raw, "@")
	if quote := strings.IndexAny(name, "`'\""); quote >= 0 {
		return name[:quote] + Scan(name[quote:], Dialect{}).Value()
	}
	return name
}
