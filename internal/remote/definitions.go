package remote

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/go-mysql-org/go-mysql/mysql"

	"github.com/binlogsql/binlogsql/decoder/event"
	"github.com/binlogsql/binlogsql/internal/logfile"
	"github.com/binlogsql/binlogsql/internal/schema"
	"github.com/binlogsql/binlogsql/internal/token"
)

const (
	// definitionsLifetime bounds the harm of DDL that is kept out of the log.
	definitionsLifetime = 5 * time.Minute
	// longestSearch is the most bytes of log that are searched for DDL, to spare reading the definitions again.
	longestSearch = 256 << 20
	// mostReads is how often they are read while DDL keeps overtaking them.
	mostReads         = 4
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

// withDefinitions gives the definitions that hold at the end of a listing. It reads them again if the logs have
// changed them, and then lists again, since the logs must reach past that reading.
func (s *Server) withDefinitions(ctx context.Context, g *generation, l listing) (definitions, listing, error) {
	key := fmt.Sprint("definitions ", g.key, " ", l.account)
	d := s.rememberedDefinitions(key)
	usable, changed := d.Generation == g.name && time.Since(d.Read).Abs() < definitionsLifetime, false
	for reads := 0; ; reads++ {
		if usable {
			unchanged, err := s.definesNothing(ctx, &l, d.Checked)
			if err != nil {
				return d, l, err
			}
			if unchanged {
				changed, d.Checked = changed || l.distance(d.Checked, l.end()) > longestSearch/16, l.end()
				s.rememberDefinitions(key, d, changed)
				return d, l, nil
			}
		}
		if reads == mostReads {
			return definitions{Advice: "the server's tables kept changing while they were read: try again"}, l, nil
		}
		var err error
		if d, l, err = s.readAndList(ctx, l); err != nil {
			return d, l, fmt.Errorf("reading the tables' definitions: %w", err)
		}
		d.Generation, usable, changed = g.name, true, true
	}
}

func (s *Server) rememberedDefinitions(key string) (d definitions) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if key == s.definitionsKey {
		return s.definitions
	}
	if text, _ := s.cache.Get(key); json.Unmarshal(text, &d) != nil {
		return definitions{}
	}
	return d
}

func (s *Server) rememberDefinitions(key string, d definitions, store bool) {
	s.mu.Lock()
	s.definitions, s.definitionsKey = d, key
	s.mu.Unlock()
	if !store {
		return
	}
	if text, err := json.Marshal(d); err == nil && !s.encrypts.Load() {
		s.cache.Put(key, text)
	}
}

func (s *Server) readAndList(ctx context.Context, before listing) (d definitions, after listing, _ error) {
	conn, err := s.connectAgain(ctx, before.session)
	if err != nil {
		return d, after, err
	}
	defer conn.quit()
	if d, err = conn.readDefinitions(before); err != nil {
		return d, after, err
	}
	after, err = conn.list()
	return d, after, err
}

// definesNothing tells whether the logs from a place to their end are known to leave the definitions as they are.
func (s *Server) definesNothing(ctx context.Context, l *listing, from place) (bool, error) {
	distance := l.distance(from, l.end())
	if distance <= 0 || distance > longestSearch || from.Offset > math.MaxUint32 {
		return distance == 0, nil
	}
	d, err := s.dumpAt(ctx, l, from)
	if err == nil {
		defer d.conn.close()
	}
	for end := l.end(); err == nil && (d.Log != end.Log || d.Offset < end.Offset); {
		if err = d.nextInListing(l); err == nil && d.mayDefine() {
			return false, nil
		}
	}
	if isRefusal(err) {
		return false, nil
	}
	return err == nil, err
}

// mayDefine tells whether the current event may change the definitions that an account sees.
func (s *stream) mayDefine() bool {
	var statement event.Statement
	if e := s.event(); e.Type != event.Query || statement.Parse(&e) != nil {
		return e.Type.IsQuery() && e.Type != event.ExecuteLoadQuery
	}
	startsWith := func(word string) bool {
		return len(statement.Text) >= len(word) && bytes.EqualFold(statement.Text[:len(word)], []byte(word))
	}
	return !startsWith("BEGIN") && (startsWith("GRANT") || startsWith("REVOKE") || schema.Defines(statement.Text))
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
