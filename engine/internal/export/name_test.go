package export

import (
	"strings"
	"testing"

	"github.com/binlogsql/binlogsql/internal/schema"
)

func TestNamesThatAFileSystemMayTakeForOneGetTwoFolders(t *testing.T) {
	for _, pair := range [][2]string{{"Acct", "acct"}, {"É", "é"}, {"é", "e\u0301"}, {"ß", "ss"}, {"ς", "σ"}, {"ı", "i"}, {"\u212A", "k"}} {
		first, second := schema.Name{Schema: "d", Table: pair[0]}, schema.Name{Schema: "d", Table: pair[1]}
		n := newNames(nil)
		a := n.claim(first)
		b := newNames(n.list()).claim(second)
		if a != "schema=d/table="+pair[0] || !strings.HasPrefix(b, "schema=d/table="+pair[1]+"~") || newNames(n.list()).claim(first) != a {
			t.Errorf("tables: %s and %s", a, b)
		}
		if a, b := n.claim(schema.Name{Schema: pair[0], Table: "t"}), n.claim(schema.Name{Schema: pair[1], Table: "t"}); fold(a) == fold(b) {
			t.Errorf("schemas: %s and %s", a, b)
		}
		if a, b := partitionName(pair[0]), partitionName(pair[1]); a != b && fold(a) == fold(b) {
			t.Errorf("partitions: %s and %s", a, b)
		}
	}
}

func TestANameIsReadableWhereThatIsSafe(t *testing.T) {
	for name, want := range map[string]string{
		"Acct": "Acct", "_t-1": "_t-1", "заказы": "заказы", "注文": "注文", "हिन्दी": "हिन्दी",
		"../a b.": "%2E%2E%2Fa%20b%2E", `%\:*~=@`: "%25%5C%3A%2A%7E%3D%40", "a\u202E\u00A0\uFE0F\xFF": "a%E2%80%AE%C2%A0%EF%B8%8F%FF",
	} {
		if got := plain(name); got != want {
			t.Errorf("%q gives %s, want %s", name, got, want)
		}
	}
	long := strings.Repeat("注", 63)
	a, b := Partition{Name: long + "a", Subpartition: long + "a"}.folder(), Partition{Name: long + "a", Subpartition: long + "b"}.folder()
	if a == b || len(a) > 255 {
		t.Errorf("%s and %s", a, b)
	}
}
