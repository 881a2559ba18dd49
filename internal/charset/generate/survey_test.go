package main

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"strconv"
	"testing"
	"unicode/utf8"

	"github.com/binlogsql/binlogsql/internal/charset"
	"github.com/binlogsql/binlogsql/internal/charset/standard"
	"github.com/binlogsql/binlogsql/internal/mysqltest"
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
				checkEncoding(t, server, name)
			}
		})
	}
}

func checkCollations(t *testing.T, server *mysqltest.Server) {
	rows, err := server.Collations()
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
		text, ok := set.Decode(nil, bytesOf(m.code))
		got, size := utf8.DecodeRune(text)
		if !ok || size != len(text) {
			got = standard.NoRune
		}
		exact, ok := set.DecodeExact(nil, bytesOf(m.code))
		if again, _ := set.Encode(nil, string(exact)); ok && !bytes.Equal(again, bytesOf(m.code)) {
			t.Fatalf("%s %X: came back as %X", name, m.code, again)
		}
		if got != m.character {
			if wrong++; wrong <= 5 {
				t.Errorf("%s %X: got %U, the server %U", name, m.code, got, m.character)
			}
		}
	}
}

func checkEncoding(t *testing.T, server *mysqltest.Server, name string) {
	codes, err := surveyCodes(server.DB, name)
	if err != nil || len(codes) < 100 {
		t.Fatalf("%s: %d characters: %v", name, len(codes), err)
	}
	set, wrong := charset.Named(name), 0
	for r := range rune(1 << 16) {
		code, has := codes[r]
		got, whole := set.Encode(nil, string(r))
		if utf8.ValidRune(r) && (whole != has || has && !bytes.Equal(got, bytesOf(code))) {
			if wrong++; wrong <= 5 {
				t.Errorf("%s %U: got %X, the server %X", name, r, got, code)
			}
		}
	}
}

func bytesOf(code uint32) []byte {
	return binary.BigEndian.AppendUint32(nil, code)[bits.LeadingZeros32(code|1)/8:]
}
