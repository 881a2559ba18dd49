package attach

import (
	"encoding/csv"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

func TestWhatEncodingCSVWritesIsReadBack(t *testing.T) {
	random, alphabet := rand.New(rand.NewPCG(3, 4)), []string{"a", "é", `"`, ",", ";", "\t", "\n", " ", `\`}
	for round := range 30 {
		var file strings.Builder
		writer, want := csv.NewWriter(&file), "a text|b text|c text"
		writer.Comma, writer.UseCRLF = rune(",;\t"[round%3]), round%2 == 0
		records := [][]string{{"a", "b", "c"}}
		for range 20 {
			fields, shown := make([]string, 3), make([]string, 3)
			for i := range fields {
				for range random.IntN(6) {
					fields[i] += alphabet[random.IntN(len(alphabet))]
				}
				if shown[i] = strings.TrimSpace(fields[i]); shown[i] == "" {
					shown[i] = "NULL"
				}
			}
			if records = append(records, fields); strings.Join(shown, "") != "NULLNULLNULL" {
				want += "\n" + strings.Join(shown, "|")
			}
		}
		if err := writer.WriteAll(records); err != nil {
			t.Fatal(err)
		}
		tables, err := loadContent(t, "a.csv?header=2&escape=none&headers=keep", fmt.Sprintf("sep=%c\n%s", writer.Comma, &file))
		wantTable(t, tables, err, want)
	}
}

// Each fault comes after many pieces of clean rows.
func TestChecksReachTheEndOfALargeFile(t *testing.T) {
	const rows = 2000
	clean := "name;amount;day;build\n" + strings.Repeat("a;1,25;13/01/2024;2,5\n", rows)
	at := fmt.Sprintf("row %d", rows+2)
	for last, want := range map[string]string{
		";2500;;":                 "row of totals",
		"name;amount;day;build":   "repeats the header",
		"sku;fee;due;tax":         "another table",
		"b;x;13/01/2024;2":        `column "amount": "x" is not like`,
		"b;1;01/13/2024;2":        `column "day": "01/13/2024" is not like`,
		"b;1;13/01/2024;2;3":      "has 5 fields",
		"\"b;1;13/01/2024;2\nc;1": "opens a quote",
	} {
		_, err := inPieces(t.Context(), writeFile(t, "a.csv", clean+last+"\n"), 1000)
		wantError(t, err, at, want)
	}
	got, err := inPieces(t.Context(), writeFile(t, "a.csv", clean+"b;1000,125;01/02/2024;2,50\n"), 1000)
	if want := "\nb|1000.125|2024-02-01|2,50"; err != nil || !strings.HasPrefix(got, "name text|amount decimal(7,3)|day date|build text\n") || !strings.HasSuffix(got, want) {
		t.Errorf("got %.100s, %v", got, err)
	}
}
