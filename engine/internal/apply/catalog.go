package apply

import (
	"fmt"

	"github.com/binlogsql/binlogsql/internal/schema"
)

// This file has the questions to information_schema that the undo script asks too.

// RowsOf selects, as i, a table's rows in a view of information_schema.
func RowsOf(view string, table schema.Name) string {
	return fmt.Sprintf("information_schema.%s i WHERE i.table_schema = %s AND i.table_name = %s", view, Text(table.Schema), Text(table.Table))
}

// TriggersOf selects a table's rows in information_schema.triggers.
func TriggersOf(table schema.Name) string {
	return fmt.Sprintf("information_schema.triggers WHERE event_object_schema = %s AND event_object_table = %s", Text(table.Schema), Text(table.Table))
}

// SeesTriggers is the condition that the account has the privilege without which a server hides a table's triggers.
func SeesTriggers(table schema.Name) string {
	// An account sees the grants of its roles only if it may read the database mysql.
	const own = "privilege_type = 'TRIGGER' AND (CAST(REPLACE(grantee, '''', '') AS BINARY) IN (CURRENT_USER() /*M!100005 , CONCAT(CURRENT_ROLE(), '@') */)" +
		" /*!80000 OR FIND_IN_SET(CAST(REPLACE(grantee, '''', CHAR(96 USING ascii)) AS BINARY), CAST(CURRENT_ROLE() AS BINARY)) */)"
	return fmt.Sprintf("EXISTS (SELECT 1 FROM information_schema.user_privileges WHERE %[1]s)"+
		" OR EXISTS (SELECT 1 FROM information_schema.schema_privileges WHERE %[1]s AND CAST(%[2]s AS BINARY) LIKE table_schema ESCAPE X'5C')"+
		" OR EXISTS (SELECT 1 FROM %[3]s AND %[1]s)", own, Text(table.Schema), RowsOf("table_privileges", table))
}

// ZoneColumnsOf selects, as g, a table's first generated column that may depend on the time zone, apart from a list of names.
func ZoneColumnsOf(table schema.Name, except string) string {
	return fmt.Sprintf("(SELECT column_name, LOWER(generation_expression) AS expression FROM %[1]s AND generation_expression <> '' AND column_name NOT IN (%[2]s)) g"+
		" WHERE expression REGEXP 'from_unixtime|unix_timestamp' OR EXISTS (SELECT 1 FROM %[1]s AND data_type = 'timestamp'"+
		" AND LOCATE(CAST(CONCAT('`', LOWER(REPLACE(i.column_name, '`', '``')), '`') AS BINARY), CAST(expression AS BINARY))) LIMIT 1", RowsOf("columns", table), except)
}
