package jsontext

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

func checkKeys(t *testing.T, a, b Document) {
	t.Helper()
	first, second, order := a.AppendKey([]byte("x")), b.AppendKey([]byte("x")), Compare(a, b)
	if bytes.Compare(first, second) != order || Compare(b, a) != -order || order != 0 && (bytes.HasPrefix(first, second) || bytes.HasPrefix(second, first)) {
		t.Fatalf("%s and %s compare as %d, with keys %X and %X", a, b, order, first, second)
	}
}

func oneOf(random *rand.Rand, choices ...string) string { return choices[random.IntN(len(choices))] }

func randomNumber(random *rand.Rand) Document {
	return Document(oneOf(random, "", "", "-") + oneOf(random, "0", "1", "9", "10", "99", "100", "101", "1000", "9007199254740993", "18446744073709551616") +
		oneOf(random, "", "", ".0", ".1", ".10", ".01", ".001", ".99") + oneOf(random, "", "", "", "e1", "E2", "e-1", "e-2", "e+58", "e60", "e-61", "e-63", "e280", "e-300"))
}

// randomDocument draws from few values, so that two documents often begin alike. Keys come in any order.
func randomDocument(random *rand.Rand, depth int) Document {
	var items []string
	switch kind := random.IntN(3 + 2*min(depth, 2)); kind {
	case 0:
		return Document(oneOf(random, "null", "true", "false", "1", "1.0"))
	case 1:
		return randomNumber(random)
	case 2:
		return Quote(oneOf(random, "", "a", "\x00", "\x01", "é") + oneOf(random, "", "", "\x00", "\x02", `"]`, `a longer \ text`))
	case 3:
		keys := []string{"", "a", "b", "aa", `"`, "a\x00", "\x01"}
		for _, i := range random.Perm(len(keys))[:random.IntN(3)] {
			items = append(items, fmt.Sprintf("%s: %s", Quote(keys[i]), randomDocument(random, depth-1)))
		}
		return Document("{" + strings.Join(items, ", ") + "}")
	}
	for range random.IntN(4) {
		items = append(items, string(randomDocument(random, depth-1)))
	}
	return Document("[" + strings.Join(items, ", ") + "]")
}

func TestKeysCompareAsDocumentsDo(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 30000 {
		checkKeys(t, randomDocument(random, 3), randomDocument(random, 3))
	}
}

func TestNumbersCompareExactly(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 30000 {
		a, b := randomNumber(random), randomNumber(random)
		if got, want := Compare(a, b), a.Decimal().Cmp(b.Decimal()); got != want {
			t.Fatalf("%s and %s compare as %d", a, b, got)
		}
		checkKeys(t, a, b)
	}
}

func TestKeysOfPrimaryKeysAreShortAndAllocateNothing(t *testing.T) {
	key := make([]byte, 0, 64)
	for d, most := range map[Document]int{`[12345678]`: 7, `[7, 300]`: 6, `["abc"]`: 7, `{"id": 12}`: 7} {
		if allocations := testing.AllocsPerRun(10, func() { key = d.AppendKey(key[:0]) }); allocations > 0 || len(key) > most {
			t.Errorf("%s has the key %X, after %v allocations", d, key, allocations)
		}
	}
}

func TestLongObjectsKeepTheLastOfAKeyAndCompareByValue(t *testing.T) {
	object := func(last int) Document {
		var members []string
		for i := range 20000 {
			members = append(members, fmt.Sprintf(`"key %d": %d`, i*7%10000, i/10000*last))
		}
		d, err := Parse("{" + strings.Join(members, ",") + "}")
		if err != nil {
			t.Fatal(err)
		}
		return d
	}
	nine, ten := object(9), object(10)
	if nine.Len() != 10000 || strings.Contains(string(nine), ": 0") || Compare(nine, ten) != -1 || Compare(ten, nine) != 1 {
		t.Errorf("got %.80s and %.80s", nine, ten)
	}
}
