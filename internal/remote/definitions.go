package remote

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/go-mysql-org/go-mysql/mysql"

	"github.com/binlogsql/binlogsql/internal/logfile"
	"github.com/binlogsql/binlogsql/internal/token"
)

const (
	statementsPerTrip = 200
	unlogged          = "('information_schema', 'performance_schema', 'sys')"
)

// definitions are a server's tables as one account sees them.
type definitions struct {
	Text   string
	Advice string
	Read   time.Time
	// They hold at least up to Checked, in the logs of Generation.
	Generation string
	Checked    place
}

// readDefinitions writes what mysqldump --no-data would, but with empty trigger bodies.
func (c *connection) readDefinitions(l listing) (definitions, error) {
	d := definitions{Read: time.Now(), Checked: l.end()}
	lists, err := c.queryAll([]string{
		"SELECT schema_name, default_character_set_name, default_collation_name FROM information_schema.schemata WHERE schema_name NOT IN " + unlogged + " ORDER BY 1",
		"SELECT table_schema, table_name FROM information_schema.tables WHERE table_type NOT LIKE '%VIEW' AND table_schema NOT IN " + unlogged + " ORDER BY 1, 2",
		"SELECT trigger_schema, trigger_name, action_timing, event_manipulation, event_object_table FROM information_schema.triggers WHERE trigger_schema NOT IN " + unlogged + " ORDER BY 1, 2",
	})
	if err != nil {
		return d, err
	}
	databases, tables, triggers := lists[0], lists[1], lists[2]
	if !hasColumns(databases, 3) || !hasColumns(tables, 2) || !hasColumns(triggers, 5) {
		return d, mysql.ErrMalformPacket
	}
	creates, err := c.showCreate(tables)
	if err != nil {
		return d, err
	}
	statements := map[string][]string{}
	// Tables that an account may not see are not listed. One that sees the mysql database is likely to see all.
	withheld := !slices.ContainsFunc(tables, func(table []string) bool { return table[0] == "mysql" })
	for i, table := range tables {
		if creates[i] == "" {
			withheld = true
			continue
		}
		statements[table[0]] = append(statements[table[0]], creates[i])
	}
	for _, t := range triggers {
		statements[t[0]] = append(statements[t[0]], fmt.Sprintf("CREATE TRIGGER %s %s %s ON %s FOR EACH ROW BEGIN END", token.QuoteName(t[1]), t[2], t[3], token.QuoteName(t[4])))
	}
	var text strings.Builder
	for _, database := range databases {
		name := token.QuoteName(database[0])
		fmt.Fprintf(&text, "CREATE DATABASE %s DEFAULT CHARACTER SET %s COLLATE %s;\nUSE %s;\n", name, database[1], database[2], name)
		for _, statement := range statements[database[0]] {
			text.WriteString(statement + ";\n")
		}
	}
	if d.Text = text.String(); withheld {
		d.Advice = "if the server hides the table from this account, have an administrator run: GRANT SELECT, TRIGGER ON your_database.* TO " + l.account
	}
	return d, nil
}

// showCreate returns each table's statement, or "" where it is denied, gone or locked.
func (c *connection) showCreate(tables [][]string) ([]string, error) {
	creates := make([]string, 0, len(tables))
	for len(creates) < len(tables) {
		var batch []string
		for _, table := range tables[len(creates):min(len(tables), len(creates)+statementsPerTrip)] {
			batch = append(batch, "SHOW CREATE TABLE "+token.QuoteName(table[0])+"."+token.QuoteName(table[1]))
		}
		results, err := c.queryAll(batch)
		if errors.Is(err, logfile.ErrDropped) {
			return nil, err
		}
		for _, rows := range results {
			if len(rows) != 1 || !hasColumns(rows, 2) {
				return nil, mysql.ErrMalformPacket
			}
			creates = append(creates, rows[0][1])
		}
		if err != nil {
			creates = append(creates, "")
		}
	}
	return creates, nil
}

func hasColumns(rows [][]string, n int) bool { return len(rows) == 0 || len(rows[0]) >= n }
