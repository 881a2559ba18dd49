package mysqltest

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

// RandomSession sets what the statements of a RandomTable rely on. The mode lets
// invalid dates, an ENUM's 0 and an AUTO_INCREMENT's 0 be stored.
const RandomSession = "SET NAMES utf8mb4, time_zone = '+00:00', sql_mode = 'NO_AUTO_VALUE_ON_ZERO,ALLOW_INVALID_DATES'"

// Key is the kind of primary key that a RandomTable has.
type Key uint8

// With NoKey, rows come in duplicates. A TextKey ignores case.
const (
	IntegerKey Key = iota
	TextKey
	NoKey
)

// TableOptions says what kind of table to make. Its database must exist.
type TableOptions struct {
	Schema, Name string
	Key          Key
	// Partitions, if not 0, hashes the column id. It rules out geometry.
	Partitions int
	// AwkwardNames puts quotes, comment marks, line breaks and the like in column names.
	AwkwardNames bool
}

// RandomTable writes seeded statements for a table that has a column of every
// type that a server knows, in random order, after the integer column id.
type RandomTable struct {
	TableOptions
	// Columns are those that can be written, the key's first.
	Columns []RandomColumn

	random *rand.Rand
	lastID int
}

// RandomColumn is a column of a RandomTable.
type RandomColumn struct {
	// Type is as in CREATE TABLE.
	Name, Type string
	// value gives an SQL expression.
	value func(*rand.Rand) string
}

// QuoteName quotes an identifier.
func QuoteName(name string) string { return "`" + strings.ReplaceAll(name, "`", "``") + "`" }

// NewRandomTable runs nothing: pass its statements to a server that has had RandomSession.
func NewRandomTable(seed uint64, version Version, options TableOptions) *RandomTable {
	t := &RandomTable{TableOptions: options, random: rand.New(rand.NewPCG(seed, 0)), lastID: -1}
	t.Columns = []RandomColumn{{Name: "id", Type: "INT NOT NULL"}}
	switch options.Key {
	case TextKey:
		t.Columns = append(t.Columns, RandomColumn{"code", "VARCHAR(9) CHARACTER SET utf8mb4 NOT NULL", oneOf("'a'", "'A'", "'b'", "'é''s'")})
	case IntegerKey:
		t.Columns[0].Type += " AUTO_INCREMENT"
	}
	columns := everyType(version, options.Partitions == 0)
	t.random.Shuffle(len(columns), func(i, j int) { columns[i], columns[j] = columns[j], columns[i] })
	awkward := []string{"'", `"`, "`", `\`, "\\`;", " -- ", "/*", "*/", "#", ";", "\nDELIMITER x\n", `\! x`, `\q`, "ü€", "%s", "?", ".", ", "}
	for i, c := range columns {
		if c.Name = fmt.Sprintf("c%d", i); options.AwkwardNames {
			c.Name += awkward[i%len(awkward)] + strings.Repeat("z", i%2)
			c.Name = strings.TrimRight(c.Name, " \n")
		}
		t.Columns = append(t.Columns, c)
	}
	return t
}

// Quoted is the table's name in SQL.
func (t *RandomTable) Quoted() string { return QuoteName(t.Schema) + "." + QuoteName(t.Name) }

// Create is the CREATE TABLE. It adds two generated columns, stored_twice and virtual_twice.
func (t *RandomTable) Create() string {
	var parts []string
	for _, c := range t.Columns {
		parts = append(parts, QuoteName(c.Name)+" "+c.Type)
	}
	// An AUTO_INCREMENT column cannot be the base of another.
	parts = append(parts, "base INT NOT NULL DEFAULT 1", "stored_twice BIGINT AS (base * 2) STORED", "virtual_twice BIGINT AS (base * 2) VIRTUAL")
	if t.Key != NoKey {
		parts = append(parts, [...]string{IntegerKey: "PRIMARY KEY (id)", TextKey: "PRIMARY KEY (id, code)"}[t.Key])
	}
	create := "CREATE TABLE " + t.Quoted() + " (" + strings.Join(parts, ", ") + ") ENGINE = InnoDB"
	if t.Partitions > 0 {
		create += fmt.Sprintf(" PARTITION BY HASH (id) PARTITIONS %d", t.Partitions)
	}
	return create
}

// Insert adds rows with new ids, which start at 0.
func (t *RandomTable) Insert(rows int) string {
	var names, tuples []string
	for _, c := range t.Columns {
		names = append(names, QuoteName(c.Name))
	}
	for range rows {
		t.lastID++
		values := []string{fmt.Sprint(t.lastID)}
		for _, c := range t.Columns[1:] {
			values = append(values, t.value(c))
		}
		tuple := "(" + strings.Join(values, ", ") + ")"
		if tuples = append(tuples, tuple); t.Key == NoKey && t.random.IntN(2) == 0 {
			tuples = append(tuples, tuple, tuple)
		}
	}
	return "INSERT INTO " + t.Quoted() + " (" + strings.Join(names, ", ") + ") VALUES " + strings.Join(tuples, ", ")
}

// Change is an insert, a delete, an update, or an update of the key, of a few rows.
func (t *RandomTable) Change() string {
	r := t.random
	first := r.IntN(t.lastID + 2)
	where := fmt.Sprintf(" WHERE id BETWEEN %d AND %d LIMIT %d", first, first+2, 1+r.IntN(4))
	switch r.IntN(7) {
	case 0, 1:
		return t.Insert(1 + r.IntN(3))
	case 2:
		return "DELETE FROM " + t.Quoted() + where
	case 3:
		t.lastID++
		return fmt.Sprintf("UPDATE %s SET id = %d, base = base + 1 WHERE id = %d LIMIT 1", t.Quoted(), t.lastID, first)
	}
	var assignments []string
	for _, i := range r.Perm(len(t.Columns) - 1)[:1+r.IntN(12)] {
		c := t.Columns[i+1]
		assignments = append(assignments, QuoteName(c.Name)+" = "+t.value(c))
	}
	return "UPDATE " + t.Quoted() + " SET " + strings.Join(assignments, ", ") + where
}

func (t *RandomTable) value(c RandomColumn) string {
	if !strings.Contains(c.Type, "NOT NULL") && t.random.IntN(8) == 0 {
		return "NULL"
	}
	return c.value(t.random)
}
