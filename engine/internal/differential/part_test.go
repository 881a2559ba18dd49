package differential

import (
	"fmt"
	"slices"
	"strings"
)

// The generator puts each expression that it makes between these marks, which no server sees.
const partStart, partEnd = "«", "»"

var unmarked = strings.NewReplacer(partStart, "", partEnd, "").Replace

func marked(expression string) string { return partStart + expression + partEnd }

// part is a statement, or one of the expressions in it.
type part struct {
	// form is its text with a # for each operand, as in COALESCE(#, #).
	form     string
	operands []*part
	parent   *part
}

// parse reads a marked text up to the first closing mark that it did not open.
func parse(text string) (p *part, rest string) {
	p = &part{}
	for {
		at := strings.IndexAny(text, partStart+partEnd)
		if at < 0 {
			p.form += text
			return p, ""
		}
		p.form += text[:at]
		if rest, closes := strings.CutPrefix(text[at:], partEnd); closes {
			return p, rest
		}
		var operand *part
		operand, text = parse(text[at+len(partStart):])
		operand.parent = p
		p.form, p.operands = p.form+"#", append(p.operands, operand)
	}
}

// with is the part's text with these operands.
func (p *part) with(operands []string) string {
	text := p.form
	var filled strings.Builder
	for _, operand := range operands {
		before, after, _ := strings.Cut(text, "#")
		filled.WriteString(before + operand)
		text = after
	}
	return filled.String() + text
}

// String is the part's text, with its marks.
func (p *part) String() string {
	return marked(p.with(mapped(p.operands, (*part).String)))
}

func (p *part) plain() string { return unmarked(p.String()) }

// calls tells whether the part is a call of one of these functions.
func (p *part) calls(functions ...string) bool {
	name, _, _ := strings.Cut(strings.Replace(p.form, " ", "(", 1), "(")
	return slices.Contains(functions, name)
}

// all lists the expressions in a part, operands first.
func (p *part) all() (parts []*part) {
	for _, operand := range p.operands {
		parts = append(append(parts, operand.all()...), operand)
	}
	return parts
}

// alone is a query of just this part, beside its operands, for every row of the tables that it reads.
func (p *part) alone(q query) query {
	list := append(mapped(p.operands, (*part).String), p.String())
	if q.grouped = aggregates.MatchString(p.String()); q.grouped {
		list = list[len(list)-1:]
	}
	q.sql, q.ordered = "SELECT "+strings.Join(list, ", ")+p.from(q), false
	return q
}

func (p *part) from(q query) string {
	text := p.String()
	used := slices.DeleteFunc(slices.Clone(q.from), func(item string) bool {
		return len(q.from) > 1 && !strings.Contains(text, item[strings.LastIndex(item, " ")+1:]+".")
	})
	if len(used) == 0 {
		return ""
	}
	return fmt.Sprint(" FROM ", strings.Join(used, ", "))
}

func mapped[From, To any](list []From, convert func(From) To) []To {
	converted := make([]To, len(list))
	for i, item := range list {
		converted[i] = convert(item)
	}
	return converted
}
