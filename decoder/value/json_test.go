package value

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"slices"
	"testing"
	"unicode/utf8"
)

// edit encodes one diff.
func edit(operation byte, path string, cell ...byte) []byte {
	d := append([]byte{operation, byte(len(path))}, path...)
	if operation == diffRemove {
		return d
	}
	return append(append(d, byte(len(cell))), cell...)
}

var emptyObject = []byte{codeSmallObject, 0, 0, 4, 0}

// sampleDiffs turns {} into {"n": -2, "attrs": {"channel": "web", "sizes": [7, true]}}.
var sampleDiffs = slices.Concat(
	edit(diffInsert, "$.attrs", emptyObject...), edit(diffInsert, "$.n", codeInt16, 0xFE, 0xFF),
	edit(diffInsert, "$.attrs.channel", codeString, 3, 'w', 'e', 'b'), edit(diffInsert, `$.attrs."sizes"`, codeSmallArray, 0, 0, 4, 0),
	edit(diffInsert, "$.attrs.sizes[5]", codeLiteral, 1), edit(diffInsert, "$.attrs.sizes[last]", codeUint16, 7, 0))

func TestLookupsFindValuesWithoutAllocating(t *testing.T) {
	cell, err := ApplyDiffs(nil, emptyObject, sampleDiffs)
	must := func(n Node, lookupErr error) Node {
		if err != nil || lookupErr != nil {
			t.Fatal(err, lookupErr)
		}
		return n
	}
	allocations := testing.AllocsPerRun(1, func() {
		root := must(ParseJSON(cell))
		attrs := must(root.Member("attrs"))
		channel, sizes := must(attrs.Member("channel")), must(attrs.Member("sizes"))
		if channel.Kind() != KindString || string(channel.Bytes()) != "web" || must(root.Member("n")).Int() != -2 ||
			sizes.Len() != 2 || must(sizes.Element(0)).Uint() != 7 || !must(sizes.Element(1)).Bool() {
			t.Error("a lookup gave the wrong value")
		}
		for i, missing := range [...]Node{must(sizes.Element(2)), must(sizes.Member("n")), must(must(root.Member("m")).Member("n")), must(channel.Element(0))} {
			if missing.Kind() != KindMissing {
				t.Errorf("lookup %d found kind %d", i, missing.Kind())
			}
		}
	})
	if allocations > 0 {
		t.Errorf("%v allocations", allocations)
	}
}

// nested makes arrays depth deep, in each of which all width entries point at one child.
func nested(depth, width int) []byte {
	array := []byte{0, 0, 0, 0, 8, 0, 0, 0}
	for range depth - 1 {
		offset := uint32(8 + 5*width)
		header := binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint32(nil, uint32(width)), offset+uint32(len(array)))
		array = slices.Concat(header, bytes.Repeat(binary.LittleEndian.AppendUint32([]byte{codeLargeArray}, offset), width), array)
	}
	return append([]byte{codeLargeArray}, array...)
}

func printJSON(cell []byte) ([]byte, error) { return (&Column{Type: JSON}).AppendJSON(nil, cell, nil) }

func TestOverlappingOffsetsAreRefused(t *testing.T) {
	bomb := nested(90, 2)
	if text, err := printJSON(bomb); !errors.Is(err, errJSON) || len(text) > len(bomb) {
		t.Errorf("printed %d bytes: %v", len(text), err)
	}
	if _, err := ApplyDiffs(nil, bomb, edit(diffRemove, "$[0][0]")); !errors.Is(err, errJSON) {
		t.Errorf("applied: %v", err)
	}
}

func TestDepthIsLimited(t *testing.T) {
	if _, err := printJSON(nested(maxJSONDepth, 1)); err != nil {
		t.Errorf("at the limit: %v", err)
	}
	if _, err := printJSON(nested(maxJSONDepth+1, 1)); !errors.Is(err, errJSONDepth) {
		t.Errorf("past the limit: %v", err)
	}
}

func TestEmptyCellIsJSONNull(t *testing.T) {
	if text, err := printJSON(nil); string(text) != "null" || err != nil {
		t.Errorf("got %s, %v", text, err)
	}
}

func TestDiffThatDoesNotFitIsAnError(t *testing.T) {
	for _, d := range [][]byte{edit(diffRemove, "$.a"), edit(diffRemove, "$"), edit(diffReplace, "$[1]"), edit(diffInsert, "$.a.b")} {
		if _, err := ApplyDiffs(nil, emptyObject, d); !errors.Is(err, errNoTarget) {
			t.Errorf("%q: %v", d, err)
		}
	}
}

func FuzzJSON(f *testing.F) {
	document, _ := ApplyDiffs(nil, emptyObject, sampleDiffs)
	f.Add(emptyObject, sampleDiffs)
	f.Add(document, edit(diffRemove, "$.attrs.sizes[last-1]"))
	f.Add(nested(4, 2), edit(diffReplace, "$[1]", codeOpaque, byte(Decimal), 4, 3, 2, 0x81, 10))
	f.Fuzz(func(t *testing.T, document, diffs []byte) {
		check := func(text []byte, err error) {
			if err == nil && (!json.Valid(text) || !utf8.Valid(text)) || len(text) > 40*(len(document)+len(diffs)+1) {
				t.Fatalf("printed %q", text)
			}
		}
		check(printJSON(document))
		check(AppendDiffs(nil, diffs))
		if patched, err := ApplyDiffs(nil, document, diffs); err == nil {
			check(printJSON(patched))
		}
	})
}
