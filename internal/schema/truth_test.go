package schema_test

import (
	"cmp"
	"database/sql"
	"encoding/binary"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/binlogsql/binlogsql/decoder/value"
	"github.com/binlogsql/binlogsql/internal/charset"
	"github.com/binlogsql/binlogsql/internal/mysqltest"
	"github.com/binlogsql/binlogsql/internal/schema"
	"github.com/binlogsql/binlogsql/internal/token"
)

// truth is what a server said of a database, from one place in its logs on.
type truth struct {
	file     string
	position int64
	tables   map[string]*tableTruth
}

type tableTruth struct {
	columns []columnTruth
	// partitions holds "name/subpartition" by id.
	partitions []string
	// key is the primary key, or the unique one that the server takes for it.
	key []keyPart
	// eligible are the unique keys on whole columns that are NOT NULL. MariaDB may take none of them, if an ALTER
	// has left another key first. Any is then right.
	eligible [][]keyPart
	// indexes are the names of all but the primary key.
	indexes []string
	mariaDB bool
}

type keyPart struct {
	column string
	prefix int
}

type columnTruth struct {
	name, typ, collation, extra string
	inKey                       bool
	// shown has what an ENUM or SET shows for some numbers. It is nil if a label has bytes that are no character.
	shown map[uint64]string
}

// observer asks a server over a connection of its own, which logs nothing and keeps its settings.
type observer struct {
	*mysqltest.Server
	shown map[string]map[uint64]string
}

func observe(t *testing.T, server *mysqltest.Server) *observer {
	db, err := sql.Open("mysql", server.DSN(""))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = db.Close() })
	db.SetMaxOpenConns(1)
	o := &observer{&mysqltest.Server{DB: db, Version: server.Version}, map[string]map[uint64]string{}}
	o.Exec(t, "SET NAMES utf8mb4", "SET sql_mode = '', sql_log_bin = 0")
	return o
}

func (o *observer) tables(t *testing.T, database string) map[string]*tableTruth {
	tables := map[string]*tableTruth{}
	where := " WHERE table_schema = '" + database + "'"
	for _, c := range o.Rows(t, "SELECT table_name, column_name, column_type, IFNULL(collation_name, 'binary'), extra, column_key"+
		" FROM information_schema.columns"+where+" ORDER BY ordinal_position") {
		column := columnTruth{name: c[1], typ: c[2], collation: c[3], extra: strings.ToLower(c[4]), inKey: c[5] == "PRI"}
		if strings.HasPrefix(column.typ, "enum(") || strings.HasPrefix(column.typ, "set(") {
			column.shown = o.labels(t, database, c[0], &column)
		}
		tables[c[0]] = cmp.Or(tables[c[0]], &tableTruth{})
		tables[c[0]].columns = append(tables[c[0]].columns, column)
	}
	for _, p := range o.Rows(t, "SELECT table_name, partition_name, IFNULL(subpartition_name, '') FROM information_schema.partitions"+where+
		" AND partition_name IS NOT NULL ORDER BY partition_ordinal_position, subpartition_ordinal_position") {
		tables[p[0]].partitions = append(tables[p[0]].partitions, p[1]+"/"+p[2])
	}
	for name, table := range tables {
		table.mariaDB = o.Version == mysqltest.MariaDB
		table.readKeys(o.Rows(t, "SHOW INDEX FROM "+database+"."+token.QuoteName(name)))
	}
	return tables
}

// labels stores numbers in a copy of a column and reads them back, since information_schema shows "?" for some labels.
func (o *observer) labels(t *testing.T, database, table string, c *columnTruth) map[uint64]string {
	if shown, ok := o.shown[c.typ+c.collation]; ok && !strings.Contains(c.typ, "?") {
		return shown
	}
	probe, text := database+".probe", "CONVERT(e USING utf8mb4)"
	if c.collation == "binary" {
		text = "e"
	}
	set, _, _ := strings.Cut(c.collation, "_")
	o.Exec(t, fmt.Sprintf("CREATE TEMPORARY TABLE %s ENGINE = MEMORY SELECT %s AS e FROM %s.%s LIMIT 0", probe, token.QuoteName(c.name), database, token.QuoteName(table)),
		"INSERT IGNORE INTO "+probe+" VALUES (1), (2), (3), (4), (5), (6), (7)")
	shown := map[uint64]string{}
	for _, row := range o.Rows(t, fmt.Sprintf("SELECT e + 0, BINARY %s, BINARY CONVERT(%[1]s USING `%s`) = BINARY e FROM %s", text, set, probe)) {
		n, _ := strconv.ParseUint(row[0], 10, 64)
		if shown[n] = row[1]; row[2] != "1" || !utf8.ValidString(row[1]) {
			shown = nil
			break
		}
	}
	o.Exec(t, "DROP TEMPORARY TABLE "+probe)
	o.shown[c.typ+c.collation] = shown
	return shown
}

// readKeys takes the rows of SHOW INDEX. The key is the first unique one on just the columns that are marked PRI.
func (want *tableTruth) readKeys(rows [][]string) {
	const nonUnique, name, column, prefix, null = 1, 2, 4, 7, 9
	parts := map[string][]keyPart{}
	var unique []string
	partial := map[string]bool{}
	for _, row := range rows {
		if parts[row[name]] == nil && row[nonUnique] == "0" {
			unique = append(unique, row[name])
		}
		if parts[row[name]] == nil && row[name] != "PRIMARY" {
			want.indexes = append(want.indexes, row[name])
		}
		length, _ := strconv.Atoi(row[prefix])
		parts[row[name]] = append(parts[row[name]], keyPart{row[column], length})
		partial[row[name]] = partial[row[name]] || length > 0 || row[null] == "YES"
	}
	want.key = parts["PRIMARY"]
	for _, index := range unique {
		if !partial[index] {
			want.eligible = append(want.eligible, parts[index])
		}
		marked := func(p keyPart) bool {
			return p.prefix == 0 && slices.ContainsFunc(want.columns, func(c columnTruth) bool { return c.name == p.column && c.inKey })
		}
		count := len(slices.DeleteFunc(slices.Clone(want.columns), func(c columnTruth) bool { return !c.inKey }))
		if want.key == nil && len(parts[index]) == count && !slices.ContainsFunc(parts[index], func(p keyPart) bool { return !marked(p) }) {
			want.key = parts[index]
		}
	}
}

func (want *tableTruth) partitionDisagreement(id int32, name, subpartition string) string {
	if int(id) >= len(want.partitions) || want.partitions[id] != name+"/"+subpartition && (subpartition != "" || !strings.HasPrefix(want.partitions[id], name+"/")) {
		return fmt.Sprintf("partition %d is %s/%s, and the server had %v", id, name, subpartition, want.partitions)
	}
	return ""
}

// disagreement tells what is said of a table that is not true. With whole, signs and generated columns must be known.
func (want *tableTruth) disagreement(known *schema.Resolved, whole bool) string {
	columns := slices.DeleteFunc(slices.Clone(known.Table.Columns), func(c value.Column) bool { return c.Hidden })
	if len(columns) != len(want.columns) {
		return fmt.Sprintf("%d columns, and the server had %v", len(columns), want.columns)
	}
	for i, c := range columns {
		if !want.columns[i].allows(c, whole) {
			return fmt.Sprintf("column %d is %+v from %s, and the server had %+v in %v", i+1, c, known.NamesFrom, want.columns[i], want.columns)
		}
		if c.Type.IsLabelled() && c.Labels == nil && known.Doubt(i) == "" {
			return fmt.Sprintf("column %s has no labels, and no warning", c.Name)
		}
	}
	var key []keyPart
	for n, i := range known.Table.PrimaryKey {
		switch c := known.Table.Columns[i]; {
		case c.Hidden:
		case c.Collation == 0 && c.Type.IsString() && n < len(want.key): // Its prefix is as unknown as its characters.
			key = append(key, keyPart{c.Name, want.key[n].prefix})
		default:
			key = append(key, keyPart{c.Name, c.KeyPrefix})
		}
	}
	eligible := want.mariaDB && want.key == nil && slices.ContainsFunc(want.eligible, func(k []keyPart) bool { return slices.Equal(k, key) })
	if known.HasPrimaryKey != schema.Unknown && !slices.Equal(key, want.key) && !eligible {
		return fmt.Sprintf("the key is %v from %s, and the server had %v in %v", key, known.NamesFrom, want.key, want.columns)
	}
	return ""
}

func (want columnTruth) allows(c value.Column, whole bool) bool {
	generated := strings.Contains(want.extra, "virtual") || strings.Contains(want.extra, "stored")
	ok := c.Name == want.name && (c.Generated == generated || !whole && generated)
	ok = ok && (c.OnUpdateUnknown || c.OnUpdate == strings.Contains(want.extra, "on update"))
	if c.Type.IsInteger() && (whole || c.Sign != value.SignUnknown) {
		ok = ok && c.Sign != value.SignUnknown && (c.Sign == value.Unsigned) == strings.Contains(want.typ, "unsigned")
	}
	if (c.Type.IsString() || c.Type.IsLabelled()) && c.Collation != 0 {
		ok = ok && c.Collation == charset.CollationID(want.collation)
	}
	for n, shown := range want.shown {
		text, _ := c.AppendText(nil, binary.LittleEndian.AppendUint64(nil, n)[:c.Width], nil)
		ok = ok && (c.Labels == nil || string(text) == shown)
	}
	return ok
}
