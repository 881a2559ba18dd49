package undo

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/binlogsql/binlogsql/decoder/row"
	"github.com/binlogsql/binlogsql/decoder/value"
	"github.com/binlogsql/binlogsql/engine/internal/apply"
	"github.com/binlogsql/binlogsql/internal/charset"
	"github.com/binlogsql/binlogsql/internal/sqltext"
)

// The logs can lack DDL, more can come before the script runs, and a dump can be stale.
// So what the statements take for granted, the script asks the server.

const giveSchema = ": run undo again, with the server's definitions as --schema"

// clientGuards are for the program that runs a script.
func clientGuards() []check {
	return []check{
		// In these, a client can take the backtick after a name for part of a character.
		require("@undo_client NOT IN ('big5', 'cp932', 'gb18030', 'gbk', 'sjis')", "run the client with --default-character-set=utf8mb4"),
		// A terminal or an editor that drops or recodes these would do the same to values.
		require("HEX('é€') = 'C3A9E282AC'", "the script did not arrive as UTF-8"),
	}
}

// guards are the checks that come before any change.
func (j *job) guards() (guards []check) {
	// To read a table keeps DDL off it until the transaction ends, so the answers below stay true.
	for _, t := range j.targets {
		guards = append(guards, check("@undo_open = (SELECT 1 FROM "+t.last.Quoted+" LIMIT 0)"))
	}
	for _, t := range j.targets {
		guards = append(guards, require("(SELECT MIN(e.transactions) FROM information_schema.engines e, "+t.rowsOf("tables")+" AND e.engine = i.engine) = 'YES'",
			t.name.String()+" is missing, or its engine cannot roll back"))
		if !j.FireTriggers && !j.isLive {
			guards = append(guards, t.triggerGuards()...)
		}
		guards = append(guards, t.columnGuards()...)
		if j.trustsTypes(t) {
			guards = append(guards, check(t.sameTypes()+" = "+t.typeComparison()))
		}
	}
	for i := 0; i < len(j.cascaded.targets) && !j.FireTriggers && !j.isLive; i++ {
		t := j.cascaded.targets[i]
		guards = append(append(guards, check("@undo_open = (SELECT 1 FROM "+sqltext.Quote(t.name)+" LIMIT 0)")), t.triggerGuards()...)
	}
	return append(guards, j.foreignKeyGuards()...)
}

func (t *target) rowsOf(view string) string { return apply.RowsOf(view, t.name) }

func (t *target) triggerGuards() []check {
	var events []string
	for _, kind := range slices.Sorted(maps.Keys(t.does)) {
		events = append(events, kind.String())
	}
	return []check{
		// From MariaDB 12, one trigger can list several events.
		forbid("the trigger "+blank+" on "+t.name.String()+" would fire: drop it while the script runs, or pass --fire-triggers", "trigger_name",
			fmt.Sprintf("%s AND event_manipulation REGEXP '%s' LIMIT 1", apply.TriggersOf(t.name), strings.Join(events, "|"))),
		require(apply.SeesTriggers(t.name), "this account may not see the triggers of "+t.name.String()+": grant it TRIGGER, or pass --fire-triggers"),
	}
}

func (t *target) columnGuards() (guards []check) {
	name, columns := t.name.String(), t.rowsOf("columns")
	if !t.last.Named && len(t.order) > 1 {
		// The log has only positions, so in another order the values would go to the wrong names.
		ascending := make([]string, len(t.order))
		for i := range ascending {
			ascending[i] = strconv.Itoa(i + 1)
		}
		guards = append(guards, require(fmt.Sprintf("(SELECT GROUP_CONCAT(NULLIF(FIELD(column_name, %s), 0) ORDER BY ordinal_position) FROM %s) = '%s'",
			texts(t.order), columns, strings.Join(ascending, ",")), name+" has other columns, or has them in another order"+giveSchema))
	}
	if t.does[row.Update] {
		guards = append(guards, forbid("the column "+blank+" of "+name+" is ON UPDATE"+giveSchema, "column_name",
			fmt.Sprintf("%s AND LOWER(extra) LIKE '%%on update%%' AND column_name NOT IN (%s) LIMIT 1", columns, texts(t.held))))
	}
	for _, column := range sorted(t.columns) {
		c := t.columns[column]
		if condition := beyondReadingBack(c); condition != "" {
			guards = append(guards, require(fmt.Sprintf("EXISTS (SELECT 1 FROM %s AND column_name = %s AND %s)", columns, text(c.Name), condition),
				"the column "+c.Name+" of "+name+" has another type than the logged one"))
		}
	}
	switch key := t.last.names(t.last.PrimaryKey); {
	case !t.does[row.Update] && !t.does[row.Delete]:
	case len(key) > 0:
		guards = append(guards, require(fmt.Sprintf("EXISTS (SELECT 1 FROM %s AND non_unique = 0 GROUP BY index_name HAVING SUM(column_name IN (%s)) = COUNT(*))",
			t.rowsOf("statistics"), texts(key)), fmt.Sprintf("(%s) is not a key of %s%s", strings.Join(key, ", "), name, giveSchema)))
	default:
		guards = append(guards, forbid("rows of "+name+", which has no key, cannot be told apart without its column "+blank, "column_name",
			fmt.Sprintf("%s AND extra NOT REGEXP 'STORED|VIRTUAL' AND column_name NOT IN (%s) LIMIT 1", columns, texts(sorted(t.columns)))))
	}
	return guards
}

// beyondReadingBack is what must hold of a column's row in information_schema.columns because
// reading a value back cannot show it, or else "".
func beyondReadingBack(c *value.Column) string {
	switch c.Type {
	case value.Timestamp, value.DateTime, value.Time:
		// A TIMESTAMP and a DATETIME read alike, an index lookup rounds a fraction as storing
		// does, and an ON UPDATE column is not read, since it may have moved again.
		return storesExactly(c)
	case value.Enum, value.Set:
		// The log has a label's number. Servers print other labels than these in ways of their own.
		odd := func(r rune) bool { return r < ' ' || r > '~' || r == '\\' }
		if len(c.Labels) > 0 && c.Collation != charset.Binary && !strings.ContainsFunc(strings.Join(c.Labels, ""), odd) {
			start := typeNames[c.Type] + "(" + strings.Join(literals(c.Labels), ",")
			return fmt.Sprintf("CAST(LEFT(column_type, %d) AS BINARY) = %s", len(start), text(start))
		}
	}
	return ""
}

// zoneGuards stop the script if the server has computed a generated cell that no logged
// value vouches for, and that may depend on the time zone. They come after the changes.
func (j *job) zoneGuards(t *target) []check {
	// Earlier servers do not show the expressions.
	const firstInMySQL, firstInMariaDB = 50706, 100205
	format := t.chunk.Format
	if j.ScriptZone != "" || !t.does[row.Insert] && !t.does[row.Update] || format.Number < firstInMySQL || format.MariaDB && format.Number < firstInMariaDB {
		return nil
	}
	checked := t.checked
	if t.unchecked.Load() {
		checked = nil
	}
	return []check{forbid("the generated column "+blank+" of "+t.name.String()+" depends on the time zone: pass the writers' as --script-zone", "g.column_name",
		apply.ZoneColumnsOf(t.name, texts(checked)))}
}

// trustsTypes tells whether the rows that come back to a table need no reading back while its
// columns have the logged types. Without a key, each would take a scan.
func (j *job) trustsTypes(t *target) bool {
	return t.does[row.Insert] && len(t.last.PrimaryKey) == 0 && len(t.checked) == 0 && !t.redefined && !j.FireTriggers
}

// sameTypes is the variable that keeps the result of typeComparison.
func (t *target) sameTypes() string { return "@undo_types_" + strconv.Itoa(t.number) }

func (t *target) typeComparison() string {
	var cases strings.Builder
	for _, name := range sorted(t.columns) {
		c := t.columns[name]
		fmt.Fprintf(&cases, " WHEN %s THEN %s", text(name), storesExactly(c))
		if c.Nullable {
			cases.WriteString(" AND is_nullable = 'YES'") // Otherwise NULL can stand for the next number, or the time.
		}
	}
	return fmt.Sprintf("(SELECT SUM(CASE column_name%s END) FROM %s) = %d", &cases, t.rowsOf("columns"), len(t.columns))
}

// storesExactly is a condition on a row of information_schema.columns: the column takes
// each value of the logged one as it is, or refuses it.
func storesExactly(c *value.Column) string {
	switch c.Type {
	case value.Char:
		return fmt.Sprintf("(data_type IN ('char', 'binary') AND character_octet_length = %d OR data_type IN ('uuid', 'inet4', 'inet6'))", c.Length)
	case value.VarChar:
		return fmt.Sprintf("data_type IN ('varchar', 'varbinary') AND character_octet_length >= %d", c.Length)
	case value.Blob:
		return fmt.Sprintf("data_type REGEXP 'text|blob' AND character_octet_length >= %d", int64(1)<<(8*c.Width)-1)
	case value.Decimal:
		return fmt.Sprintf("data_type = 'decimal' AND numeric_scale >= %d", c.Scale)
	case value.Float, value.Double:
		scale := "NULL"
		if c.Precision > 0 {
			scale = strconv.Itoa(int(c.Scale))
		}
		return fmt.Sprintf("data_type = '%s' AND numeric_scale <=> %s", typeNames[c.Type], scale)
	case value.DateTime, value.Timestamp, value.Time:
		if c.Scale > 0 {
			return fmt.Sprintf("data_type = '%s' AND datetime_precision >= %d", typeNames[c.Type], c.Scale)
		}
	case value.Geometry:
		return "data_type REGEXP 'geom|point|line|polygon'"
	case value.TinyInt, value.SmallInt, value.MediumInt, value.Int, value.BigInt:
		return "data_type LIKE '%int'"
	}
	return "data_type = '" + typeNames[c.Type] + "'"
}

var typeNames = map[value.Type]string{
	value.Float: "float", value.Double: "double", value.DateTime: "datetime", value.Timestamp: "timestamp", value.Time: "time", value.Date: "date",
	value.Year: "year", value.Bit: "bit", value.Enum: "enum", value.Set: "set", value.JSON: "json", value.Vector: "vector",
}
