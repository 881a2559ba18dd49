package sqltext

import (
	"encoding/json"
	"strconv"
	"strings"

	"github.com/binlogsql/binlogsql/decoder/value"
)

// appendPrintedDocument takes JSON as MySQL prints it, and writes what the server stores so that it prints the same.
func appendPrintedDocument(dst []byte, text string) []byte {
	for at := 0; at < len(text); at++ {
		if text[at]-'0' > 9 {
			continue
		}
		start := at
		for at < len(text) && (text[at]-'0' <= 9 || strings.IndexByte(".e-", text[at]) >= 0) {
			at++
		}
		// Digits inside a string only cost the longer form.
		if !numberSurvivesText(text[start:at]) {
			tokens := json.NewDecoder(strings.NewReader(text))
			tokens.UseNumber()
			return append(appendNextValue(append(dst, "CAST("...), tokens, true), " AS JSON)"...)
		}
	}
	return AppendString(dst, []byte(text))
}

// printedDouble is false for a number that is no double's printed form, and so is a decimal or an integer.
func printedDouble(number string) (float64, bool) {
	f, err := strconv.ParseFloat(number, 64)
	printed := string(value.AppendDouble(nil, f))
	if !strings.ContainsAny(printed, ".e") {
		printed += ".0"
	}
	return f, err == nil && printed == number
}

// numberSurvivesText tells whether the server's JSON parser gives a number that prints the same. It is true of what is no number.
func numberSurvivesText(word string) bool {
	if len(word) <= exactDigits && !strings.ContainsAny(word, ".e") || !json.Valid([]byte(word)) {
		return true
	}
	_, isDouble := printedDouble(word)
	return isDouble && len(word) <= exactDigits && !strings.Contains(word, "e")
}

// appendNextValue builds a value, or a key, from a document that is known to be valid.
func appendNextValue(dst []byte, tokens *json.Decoder, isRoot bool) []byte {
	next, _ := tokens.Token()
	switch next := next.(type) {
	case json.Delim:
		dst = append(dst, map[json.Delim]string{'{': "JSON_OBJECT(", '[': "JSON_ARRAY("}[next]...)
		for separator := ""; tokens.More(); separator = ", " {
			dst = appendNextValue(append(dst, separator...), tokens, false)
		}
		_, _ = tokens.Token()
		return append(dst, ')')
	case json.Number:
		if f, isDouble := printedDouble(string(next)); isDouble {
			return appendDouble(dst, f)
		}
		return append(dst, next...)
	case string:
		if isRoot { // CAST would parse it.
			return append(AppendString(append(dst, "JSON_QUOTE("...), []byte(next)), ')')
		}
		return AppendString(dst, []byte(next))
	case bool:
		return strconv.AppendBool(dst, next)
	}
	return append(dst, "NULL"...)
}
