package main

import (
	"encoding/binary"
	"math/bits"
	"strconv"
	"testing"
	"unicode/utf8"

	"github.com/binlogsql/binlogsql/decoder/mysqltest"
	"github.com/binlogsql/binlogsql/decoder/value/charset"
	"github.com/binlogsql/binlogsql/decoder/value/charset/standard"
)

// The tables come from MySQL 9.6 and MariaDB's collations; these servers check them.
func TestTablesAgreeWithServers(t *testing.T) {
	for _, version := range []mysqltest.Version{mysqltest.MySQL84, mysqltest.MariaDB} {
		t.Run(string(version), func(t *testing.T) {
			t.Parallel()
			server := mysqltest.Start(t, version)
			checkCollations(t, server)
			names, err := tableCharsets(server.DB)
			if err != nil || len(names) < 30 {
				t.Fatalf("%d character sets: %v", len(names), err)
			}
			for _, name := range names {
				checkCharset(t, server, name)
			}
		})
	}
}

func checkCollations(t *testing.T, server *mysqltest.Server) {
	rows, err := collations(server.DB, server.Version)
	if err != nil || len(rows) < 200 {
		t.Fatalf("%d collations: %v", len(rows), err)
	}
	for _, row := range rows {
		number, _ := strconv.Atoi(row[0])
		id, byName := uint16(number), charset.CollationID(row[1])
		set := charset.Of(id)
		if set == nil || set.Name != row[2] || strconv.Itoa(set.MaxBytes) != row[3] || charset.Of(byName) != set {
			t.Fatalf("%v: got %+v, and id %d by name", row, set, byName)
		}
		// Names and defaults are MySQL's where the servers differ.
		asMySQL := byName == id && charset.CollationName(id) == row[1] && (set.Default == id) == (row[4] == "default")
		if server.Version != mysqltest.MariaDB && !asMySQL {
			t.Errorf("%v: got id %d, name %s, default %d", row, byName, charset.CollationName(id), set.Default)
		}
	}
}

func checkCharset(t *testing.T, server *mysqltest.Server, name string) {
	mappings, err := survey(server.DB, name, 48)
	if err != nil || len(mappings) < 256 {
		t.Fatalf("%s: %d codes: %v", name, len(mappings), err)
	}
	set, wrong := charset.Named(name), 0
	for _, m := range mappings {
		text, ok := set.Decode(nil, binary.BigEndian.AppendUint32(nil, m.code)[bits.LeadingZeros32(m.code|1)/8:])
		got, size := utf8.DecodeRune(text)
		if !ok || size != len(text) {
			got = standard.NoRune
		}
		if got != m.character {
			if wrong++; wrong <= 5 {
				t.Errorf("%s %X: got %U, the server %U", name, m.code, got, m.character)
			}
		}
	}
}
