package enginetest

import (
	"database/sql"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/go-mysql-org/go-mysql/mysql"
	driver "github.com/go-sql-driver/mysql"

	"github.com/binlogsql/binlogsql/engine"
	"github.com/binlogsql/binlogsql/internal/mysqltest"
)

// Recording is files of statements with MySQL 8.4's answers. A statement takes
// one line. Below it, indented, are the kinds of its columns and its rows:
//
//	SELECT id, LEFT(word, 1) FROM words ORDER BY id
//		int | text = 1 | "a"; 2 | NULL
//	SELECT LEFT('a')
//		error
//	SELECT RAND(1)
//		refused: RAND with a seed
//
// Only a refusal is not MySQL's answer: it is part of the error that the engine
// must give. A line that starts with -- is a comment. Each file has a session of its own.
type Recording struct {
	// Files is a pattern, as for filepath.Glob.
	Files string
	// Logs is the engine's source, and Setup starts each of the engine's sessions.
	Logs  string
	Setup []string
	// Script is SQL that gives MySQL the same tables, in Database.
	Script, Database string
	// Variants, if set, turns a line into several statements, each with a line of answer.
	Variants func(line string) []string
	// Record rewrites the answers from MySQL.
	Record bool
}

// Case is a statement and its recorded answer.
type Case struct{ Statement, Answer string }

const refusedPrefix = "refused: "

// Answered tells whether the case has rows from MySQL, and not an error or a refusal.
func (c Case) Answered() bool {
	return c.Answer != "error" && !strings.HasPrefix(c.Answer, refusedPrefix)
}

// entry is a line of a file, and its cases: none for a comment.
type entry struct {
	line  string
	cases []Case
}

// Check compares the engine with the files, and the files with MySQL where that is installed.
func (r Recording) Check(t *testing.T) {
	t.Run("mysql", r.checkMySQL)
	dsn := Serve(t, Logs(t, r.Logs))
	for _, path := range r.paths(t) {
		t.Run(filepath.Base(path), func(t *testing.T) {
			db := connect(t, dsn, r.Setup...)
			for _, c := range r.cases(t, path) {
				got, err := answer(db, c.Statement)
				message, refused := strings.CutPrefix(c.Answer, refusedPrefix)
				if got != c.Answer && (!refused || got != "error" || !strings.Contains(err.Error(), message)) {
					t.Errorf("%s\n got %s (%v)\nwant %s", c.Statement, got, err, c.Answer)
				}
			}
		})
	}
}

// Cases lists the cases of all the files.
func (r Recording) Cases(t *testing.T) (cases []Case) {
	for _, path := range r.paths(t) {
		cases = append(cases, r.cases(t, path)...)
	}
	return cases
}

func (r Recording) checkMySQL(t *testing.T) {
	server := mysqltest.Start(t, mysqltest.MySQL84, "--default-time-zone=+00:00", "--sql-mode=ONLY_FULL_GROUP_BY")
	if _, err := server.Script(r.Script); err != nil {
		t.Fatal(err)
	}
	for _, path := range r.paths(t) {
		db := connect(t, server.DSN(r.Database))
		var text strings.Builder
		for _, e := range r.read(t, path) {
			text.WriteString(e.line + "\n")
			for _, c := range e.cases {
				got := c.Answer
				if !strings.HasPrefix(got, refusedPrefix) {
					got, _ = answer(db, c.Statement)
				}
				if got != c.Answer && !r.Record {
					t.Errorf("%s: %s\n   MySQL %s\nrecorded %s", path, c.Statement, got, c.Answer)
				}
				text.WriteString("\t" + got + "\n")
			}
		}
		if !r.Record {
			continue
		}
		if err := os.WriteFile(path, []byte(text.String()), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

func (r Recording) paths(t *testing.T) []string {
	paths, err := filepath.Glob(r.Files)
	if err != nil || len(paths) == 0 {
		t.Fatalf("no files match %s: %v", r.Files, err)
	}
	return paths
}

func (r Recording) cases(t *testing.T, path string) (cases []Case) {
	for _, e := range r.read(t, path) {
		cases = append(cases, e.cases...)
	}
	return cases
}

func (r Recording) read(t *testing.T, path string) (entries []entry) {
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	var unanswered []Case
	for line := range strings.Lines(string(text)) {
		line = strings.TrimRight(line, "\r\n")
		if recorded, indented := strings.CutPrefix(line, "\t"); indented {
			if len(unanswered) > 0 {
				unanswered[0].Answer, unanswered = recorded, unanswered[1:]
			}
			continue
		}
		statements := []string{line}
		if line == "" || strings.HasPrefix(line, "--") {
			statements = nil
		} else if r.Variants != nil {
			statements = r.Variants(line)
		}
		unanswered = make([]Case, len(statements))
		for i, statement := range statements {
			unanswered[i].Statement = statement
		}
		entries = append(entries, entry{line, unanswered})
	}
	return entries
}

const password = "secret"

// Serve answers clients on loopback until the test ends, and returns a DSN with no database.
func Serve(t *testing.T, e *engine.Engine) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	ended := make(chan error)
	go func() { ended <- e.Serve(t.Context(), listener, engine.ServeOptions{Password: password}) }()
	t.Cleanup(func() {
		if err := <-ended; err != nil {
			t.Error(err)
		}
	})
	return "binlog:" + password + "@tcp(" + listener.Addr().String() + ")/"
}

// connect opens one session.
func connect(t *testing.T, dsn string, setup ...string) *sql.DB {
	db, err := sql.Open("mysql", dsn)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { db.Close() })
	db.SetMaxOpenConns(1)
	for _, statement := range append([]string{"SET NAMES utf8mb4 COLLATE utf8mb4_0900_ai_ci"}, setup...) {
		if _, err := db.Exec(statement); err != nil {
			t.Fatalf("%s: %v", statement, err)
		}
	}
	return db
}

// answer runs a statement on either server, and writes the outcome as the files hold it.
func answer(db *sql.DB, statement string) (string, error) {
	text, err := resultText(db, statement)
	if failure, ok := errors.AsType[*driver.MySQLError](err); ok && failure.Number != mysql.ER_INTERNAL_ERROR {
		return "error", err
	}
	if err != nil {
		return "internal error", err
	}
	return text, nil
}

func resultText(db *sql.DB, statement string) (string, error) {
	rows, err := db.Query(statement)
	if err != nil {
		return "", err
	}
	defer rows.Close()
	columns, err := rows.ColumnTypes()
	if err != nil || len(columns) == 0 {
		return "ok", errors.Join(err, rows.Err())
	}
	kinds, cells, targets := make([]string, len(columns)), make([]sql.NullString, len(columns)), make([]any, len(columns))
	for i, column := range columns {
		kinds[i], targets[i] = kindOf(column), &cells[i]
	}
	var lines []string
	for rows.Next() {
		if err := rows.Scan(targets...); err != nil {
			return "", err
		}
		texts := make([]string, len(cells))
		for i, cell := range cells {
			switch texts[i] = cell.String; {
			case !cell.Valid:
				texts[i] = "NULL"
			case kinds[i] == "binary":
				texts[i] = fmt.Sprintf("0x%X", cell.String)
			case kinds[i] == "text":
				texts[i] = strconv.Quote(cell.String)
			}
		}
		lines = append(lines, strings.Join(texts, " | "))
	}
	return strings.TrimSpace(strings.Join(kinds, " | ") + " = " + strings.Join(lines, "; ")), rows.Err()
}

// kindOf is the family of a column's type. MySQL's widths depend on its plan.
func kindOf(column *sql.ColumnType) string {
	switch name := strings.ToLower(column.DatabaseTypeName()); {
	case strings.HasSuffix(name, "int"), name == "year":
		return "int"
	case name == "float":
		return "double"
	case name == "timestamp":
		return "datetime"
	case strings.HasSuffix(name, "char"), strings.HasSuffix(name, "text"), name == "enum", name == "set":
		return "text"
	case strings.HasSuffix(name, "binary"), strings.HasSuffix(name, "blob"), name == "bit", name == "geometry":
		return "binary"
	default:
		return name
	}
}
