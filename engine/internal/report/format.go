package report

import (
	"fmt"
	"html/template"
	"strconv"
	"strings"
	"time"
	"unicode"
)

// longestText keeps a key of 3 KB, or a transaction's thousand tables, from burying a figure.
const longestText = 600

const minute, hour, day = 60, 60 * 60, 24 * 60 * 60

func functions() template.FuncMap {
	return template.FuncMap{
		"text": func(text string) string { return visible(cut(text, longestText)) }, "whole": visible, "lower": strings.ToLower,
		"number": number, "bytes": byteSize, "percent": percent, "plural": plural, "duration": duration, "clock": clock,
		"zone": func(t time.Time) string { return t.Format("MST") },
		"sum":  func(a, b int64) int64 { return a + b },
	}
}

// visible spells out what a browser would obey or hide, such as the marks that reorder text.
func visible(text string) string {
	var shown strings.Builder
	for _, r := range withLF(text) {
		if unicode.IsGraphic(r) || r == '\n' || r == '\t' {
			shown.WriteRune(r)
		} else {
			quoted := strconv.QuoteRuneToASCII(r)
			shown.WriteString(quoted[1 : len(quoted)-1])
		}
	}
	return shown.String()
}

// cut keeps so many characters.
func cut(text string, most int) string {
	for i := range text {
		if most--; most < 0 {
			return text[:i] + "…"
		}
	}
	return text
}

func withLF(text string) string { return strings.ReplaceAll(text, "\r\n", "\n") }

// number groups the digits of a count.
func number(n int64) string {
	if n < 1000 {
		return strconv.FormatInt(n, 10)
	}
	return fmt.Sprintf("%s,%03d", number(n/1000), n%1000)
}

func plural(n int64, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return number(n) + " " + noun
}

func byteSize(n int64) string {
	if n < 1000 {
		return fmt.Sprintf("%d B", n)
	}
	size, units := float64(n)/1000, "kMGTPE"
	for size >= 999.95 {
		size, units = size/1000, units[1:]
	}
	return fmt.Sprintf("%.1f %cB", size, units[0])
}

// percent serves as text and as an SVG length.
func percent(part, whole int64) string {
	return fmt.Sprintf("%.1f%%", 100*float64(part)/float64(max(whole, 1)))
}

// duration gives the two largest units.
func duration(seconds int64) string {
	var text string
	switch {
	case seconds >= day:
		text = fmt.Sprintf("%d d %d h", seconds/day, seconds%day/hour)
	case seconds >= hour:
		text = fmt.Sprintf("%d h %d min", seconds/hour, seconds%hour/minute)
	case seconds >= minute:
		text = fmt.Sprintf("%d min %d s", seconds/minute, seconds%minute)
	default:
		text = fmt.Sprintf("%d s", seconds)
	}
	text, _, _ = strings.Cut(text, " 0 ")
	return text
}

func clock(t time.Time) string { return t.Format(time.DateTime) }
