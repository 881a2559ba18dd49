package report

import (
	"bytes"
	"encoding/json"
	"slices"
	"unicode/utf8"
)

const (
	// mostCells bounds both the changed columns that a sample shows, and the others.
	mostCells = 12
	// longestValue is in characters. A changed value that is cut starts leadIn characters before its first difference.
	longestValue, leadIn = 120, 20
)

// sample is one changed row. It has no cells if it was too large to read.
type sample struct {
	Cells []cell
	// Others is how many columns are left out.
	Others int64
}

// cell has a column's values as JSON. One is empty where the row has no such image, or the image lacks the column.
type cell struct {
	Name, Before, After string
	Changed             bool
}

// newSample takes the columns row_before, row_after and changed_columns, each of which may be NULL.
func newSample(before, after, changedColumns []byte) (s sample, err error) {
	var cells []cell
	places := map[string]int{}
	named := func(name string) *cell {
		if _, found := places[name]; !found {
			places[name], cells = len(cells), append(cells, cell{Name: name})
		}
		return &cells[places[name]]
	}
	if err := eachMember(before, func(name, value string) { named(name).Before = value }); err != nil {
		return s, err
	}
	if err := eachMember(after, func(name, value string) { named(name).After = value }); err != nil {
		return s, err
	}
	var changed []string
	if len(changedColumns) > 0 {
		err = json.Unmarshal(changedColumns, &changed)
	}
	shown := map[bool]int{}
	for _, c := range cells {
		c.Changed = slices.Contains(changed, c.Name)
		if shown[c.Changed]++; shown[c.Changed] > mostCells {
			s.Others++
			continue
		}
		s.Cells = append(s.Cells, c.shortened())
	}
	return s, err
}

// eachMember goes through a JSON object in its order, which a map would lose.
func eachMember(object []byte, member func(name, value string)) error {
	if len(object) == 0 {
		return nil
	}
	d := json.NewDecoder(bytes.NewReader(object))
	_, err := d.Token()
	for err == nil && d.More() {
		var name json.Token
		var value json.RawMessage
		if name, err = d.Token(); err == nil {
			err = d.Decode(&value)
		}
		if name, isText := name.(string); isText && err == nil {
			member(name, string(value))
		}
	}
	return err
}

// shortened cuts long values, so that a change still shows.
func (c cell) shortened() cell {
	if c.Changed && max(utf8.RuneCountInString(c.Before), utf8.RuneCountInString(c.After)) > longestValue {
		before, after := []rune(c.Before), []rune(c.After)
		same := 0
		for same < min(len(before), len(after)) && before[same] == after[same] {
			same++
		}
		if skip := same - leadIn; skip > 0 {
			c.Before, c.After = "…"+string(before[skip:]), "…"+string(after[skip:])
		}
	}
	c.Before, c.After = cut(c.Before, longestValue), cut(c.After, longestValue)
	return c
}
