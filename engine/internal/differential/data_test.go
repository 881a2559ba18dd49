package differential

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

// family is what a generated expression is mostly good for. Now and then it
// is used as another, as people do.
type family int

const (
	number family = iota
	text
	date
	clock
	document
	families
)

// source is a logged column and the values that the workload draws from.
type source struct {
	name, definition string
	family           family
	values           string // separated by |
}

const (
	words     = `'apple'|'Apple'|'APPLE '|'äpple'|'pear'|'Straße'|'strasse'|''|' '|'12'|'12.50 kg'|'-3e2'|'a,b'|'50%'|'a_c'|'2024-03-31 02:30:00'|'x"y\\z'`
	documents = `'{"a": 1, "b": "apple", "tags": ["x", "y"]}'|'{"a": 9007199254740993, "b": "Apple", "n": {"k": [1, 2.5, null]}}'|` +
		`'{"a": 9007199254740992, "b": "2024-01-02", "tags": []}'|'{"a": 18446744073709551615, "b": true}'|'{"a": -2.5, "b": null, "unit price": 1e20}'|` +
		`JSON_OBJECT('a', 1.10, 'b', 'é"\n', 'n', JSON_OBJECT('k', 12345678901234567.89))|'[1, "1", 1.0, [2, 3], {"a": 2}]'|'"apple"'|'12'|'null'|'{}'|'{"a": "12"}'`
)

func itemColumns() []source {
	return []source{
		{"tiny", "TINYINT", number, "0|1|-1|2|3|127|-128"},
		{"n", "INT", number, "0|1|2|3|-7|12|200|20240102|2147483647|-2147483648"},
		{"un", "INT UNSIGNED", number, "0|1|2|12|4294967295"},
		{"big", "BIGINT", number, "0|-1|12|9007199254740992|9007199254740993|9223372036854775807|-9223372036854775808"},
		{"ubig", "BIGINT UNSIGNED", number, "0|2|9007199254740993|9223372036854775808|18446744073709551614|18446744073709551615"},
		{"price", "DECIMAL(10,2)", number, "0|1.10|2.50|-2.50|12|0.01|99999999.99|1234567.00"},
		{"wide", "DECIMAL(30,10)", number, "0|1.1|-0.0000000005|12345678901234567890.0123456789|3"},
		{"f", "FLOAT", number, "0|1.1|2.5|-3.5|1234567|1e20"},
		{"d", "DOUBLE", number, "0|0.1|2.5|-1.5|12|1234567|1e15|1.5e-20"},
		{"money", "FLOAT(7,2)", number, "0|1.1|2.5|12|-19.99|99999.99"},
		{"bits", "BIT(9)", number, "0|1|65|321"},
		{"yr", "YEAR", number, "0|1999|2024"},
		{"name", "VARCHAR(40)", text, words},
		{"code", "VARCHAR(40) COLLATE utf8mb4_bin", text, words},
		{"latin", "VARCHAR(40) CHARACTER SET latin1", text, words},
		{"note", "TEXT", text, words + "|'日本語 😀'|'two\nlines'"},
		{"raw", "VARBINARY(20)", text, "'apple'|'Apple'|''|'12'|0x610062"},
		{"state", "ENUM('paid','new','Apple')", text, "'paid'|'new'|'Apple'"},
		{"flags", "SET('b','a','c')", text, "''|'a'|'a,b'|'c'"},
		{"day", "DATE", date, "'2024-01-02'|'2024-02-29'|'2023-12-31'|'2024-03-31'|'1000-01-01'|'9999-12-31'|'0000-00-00'|'2020-00-15'|'2020-03-00'"},
		{"at", "DATETIME(3)", date, "'2024-01-02'|'2024-01-31 23:59:59.999'|'2024-03-31 02:30:00'|'2024-10-27 02:30:00.5'|'1969-07-20 20:17:40'|'0000-00-00'|'2020-00-15 10:00:00'"},
		{"ts", "TIMESTAMP(6) NULL", date, "'2024-01-02'|'2024-03-31 00:59:59.999999'|'2024-03-31 01:00:00'|'2024-10-27 00:30:00'|'2024-10-27 01:45:00'|'2038-01-19 03:14:07'|'0000-00-00'"},
		{"span", "TIME(2)", clock, "'00:00:00'|'12:30:00'|'-01:02:03.45'|'23:59:59.99'|'838:59:59'"},
		{"doc", "JSON", document, documents},
	}
}

func orderColumns() []source {
	return []source{
		{"customer", "INT", number, "1|2|3|12|200"},
		{"amount", "DECIMAL(12,2)", number, "0|1.10|2.50|12|19.99|1234567.89|-5"},
		{"status", "VARCHAR(20)", text, "'new'|'NEW'|'paid'|'apple'"},
		{"placed", "DATETIME", date, "'2024-01-02'|'2024-01-02 12:30:00'|'2024-02-29 23:59:59'|'2024-03-31 02:30:00'"},
	}
}

func choose(r *rand.Rand, choices string) string {
	list := strings.Split(choices, "|")
	return list[r.IntN(len(list))]
}

// workload is the SQL whose log the test reads. Each column takes every one of its values.
func workload(r *rand.Rand) []string {
	script := []string{"CREATE DATABASE shop", "USE shop"}
	for _, table := range []struct {
		name, partitioning string
		columns            []source
	}{{"items", "", itemColumns()}, {"orders", "PARTITION BY HASH (id) PARTITIONS 3", orderColumns()}, {"plain", "", plainColumns()}} {
		definitions := []string{"id INT PRIMARY KEY"}
		rows := make([]string, 24)
		for _, c := range table.columns {
			definitions = append(definitions, c.name+" "+c.definition)
			values := append(strings.Split(c.values, "|"), "NULL")
			for i, place := range r.Perm(len(rows)) {
				rows[i] += ", " + values[place%len(values)]
			}
		}
		script = append(script, fmt.Sprintf("CREATE TABLE %s (%s) %s", table.name, strings.Join(definitions, ", "), table.partitioning))
		for i, row := range rows {
			// The clock crosses the start of summer time in Europe.
			script = append(script, fmt.Sprintf("SET timestamp = %d", 1711840000+1000*len(script)), fmt.Sprintf("INSERT INTO %s VALUES (%d%s)", table.name, i, row))
		}
		c := table.columns[r.IntN(len(table.columns))]
		script = append(script,
			fmt.Sprintf("UPDATE %s SET id = id + 100, %s = %s WHERE id %% 4 = 1", table.name, c.name, choose(r, c.values)),
			fmt.Sprintf("DELETE FROM %s WHERE id %% 7 = 2", table.name))
	}
	return append(script, "SET timestamp = DEFAULT", "FLUSH BINARY LOGS", "SET sql_log_bin = 0", "DROP DATABASE shop")
}

const report = `id,customer,name,total,opened
1,1,Apple,1.10,2024-01-02
2,2,apple,12.00,2024-02-29
3,3,STRASSE,2.50,2023-12-31
4,12,paid,,2024-03-31
5,12,New,19.99,
6,,insert,-5.00,2024-01-02
7,999,,1234567.89,2024-01-03
`

// table is what the generator knows of one of ours. In key and columns, @ stands for its alias.
type table struct {
	name string
	// key is an integer that is different in every row.
	key     string
	columns [families][]string
}

func tables() []table {
	changes := table{name: "binlog.changes", key: "@position * 100 + @row_index", columns: [families][]string{
		number: {"@position", "@partition_id", "@source_partition", "@size", "@row_index"},
		text:   {"@type", "@table_name", "@partition_name", "@transaction_id", "@row_after->>'$.status'", "@row_before->>'$.name'", "@row_after->>'$.amount'"},
		date:   {"@timestamp", "@commit_time"},
		document: {"@primary_key", "@changed_columns", "@row_after->'$.amount'", "@row_after->'$.ubig'", "@row_before->'$.doc'",
			"@row_after->'$.doc.a'", "@row_after->'$.customer'", "@row_after->'$.status'"},
	}}
	typed := func(name string, columns []source) table {
		t := table{name: name, key: changes.key, columns: [families][]string{number: {"@partition_id", "@new_id"}, text: {"@type"}, date: {"@timestamp"}}}
		for _, c := range columns {
			t.columns[c.family] = append(t.columns[c.family], "@new_"+c.name, "@new_"+c.name, "@old_"+c.name)
		}
		return t
	}
	items := typed("shop.items", itemColumns())
	return []table{items, items, changes, typed("shop.orders", orderColumns()), {name: "binlog.report", key: "@id", columns: [families][]string{
		number: {"@id", "@customer", "@total"}, text: {"@name"}, date: {"@opened"},
	}}}
}
