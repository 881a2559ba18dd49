package dump

import (
	"io"
	"runtime"
	"strings"
	"testing"

	"github.com/binlogsql/binlogsql/internal/schema/ddl"
)

// repeated yields a text so many times, without holding the whole.
func repeated(text string, times int) io.Reader {
	readers := make([]io.Reader, times)
	for i := range readers {
		readers[i] = strings.NewReader(text)
	}
	return io.MultiReader(readers...)
}

func TestDataTakesNoMemory(t *testing.T) {
	rows := repeated(strings.Repeat(`(1,'a;\'b'),`, 100_000), 20)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	d, err := Read(io.MultiReader(strings.NewReader("USE d; INSERT INTO t VALUES "), rows, strings.NewReader("(2,'');CREATE TABLE u (a INT);")))
	runtime.ReadMemStats(&after)
	if err != nil || len(d.Tables[ddl.Name{Schema: "d", Table: "u"}]) != 1 {
		t.Fatalf("%v, %v", d, err)
	}
	if n := after.TotalAlloc - before.TotalAlloc; n > 1<<20 {
		t.Errorf("allocated %d bytes", n)
	}
}

func TestBadInputIsRefusedWithTheCause(t *testing.T) {
	for want, in := range map[string]io.Reader{
		"line 3: a quotation is not closed": strings.NewReader("-- x\nCREATE TABLE t (\n`a INT);"),
		"line 2: a definition is over":      io.MultiReader(strings.NewReader("USE d;\nCREATE TABLE t ("), repeated(strings.Repeat("a INT,", 1<<20), 3)),
	} {
		if _, err := Read(in); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestKeysAddedAfterTheDataBelongToTheTable(t *testing.T) {
	d, err := Read(strings.NewReader("USE d;\nCREATE TABLE t (a INT);\n/*!40000 ALTER TABLE `t` DISABLE KEYS */;\nALTER TABLE t ADD PRIMARY KEY (a);"))
	if err != nil {
		t.Fatal(err)
	}
	if got := d.Tables[ddl.Name{Schema: "d", Table: "t"}]; len(got) != 2 || !strings.Contains(got[1].Text, "PRIMARY") {
		t.Errorf("got %v", got)
	}
}

func FuzzRead(f *testing.F) {
	f.Add("-- Host: h    Database: d\n-- CHANGE MASTER TO MASTER_LOG_FILE='b.1', MASTER_LOG_POS=4;\nDELIMITER ;;\nCREATE TABLE t (a INT COMMENT ';;') /* x */;;")
	f.Add("Table\tCreate Table\nt\tCREATE TABLE `t` (\\n  `a` int\\n)\n")
	f.Add("+---+---+\n| t | CREATE TABLE `t` (\n  `a` int\n) |\n+---+---+\n")
	f.Fuzz(func(t *testing.T, text string) {
		d, err := Read(strings.NewReader(text))
		if err != nil {
			return
		}
		for name, statements := range d.Tables {
			if len(statements) > 0 && ddl.Outline(statements[0].Text, statements[0].Context).Tables[0] != name {
				t.Errorf("%s is defined by %q", name, statements[0].Text)
			}
		}
	})
}
