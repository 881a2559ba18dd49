package decoder

import (
	"cmp"
	"encoding/json"
	"errors"

	"github.com/binlogsql/binlogsql/decoder/event"
	"github.com/binlogsql/binlogsql/internal/schema"
)

// Learned is what a run of logs has told of the tables. A Mark keeps it, so that it outlives those logs.
type Learned struct {
	// FirstLog is the number of the run's first log. The last is the mark's.
	FirstLog int `json:"first_log"`
	// FollowsOthers: there were earlier logs, which were not read.
	FollowsOthers bool `json:"follows_others,omitempty"`
	// Lessons are in log order.
	Lessons []Lesson `json:"definitions,omitempty"`
}

// Lesson is a DDL statement, or a server's own definitions, at a place in its logs.
type Lesson struct {
	// log is the number of the file in from.
	log  int
	from Moment
	gtid event.GTID
	// statement is nil where tables is set, which is dump text.
	statement *schema.Statement
	tables    string
}

// compare orders a lesson against a place.
func (l *Lesson) compare(log int, position int64) int {
	return cmp.Or(cmp.Compare(l.log, log), cmp.Compare(l.from.Position, position))
}

// storedLesson is a Lesson's JSON. Users keep it, so no field may change its meaning.
type storedLesson struct {
	File     string `json:"file"`
	Number   int    `json:"number"`
	Position int64  `json:"position"`
	Time     int64  `json:"time,omitempty"`
	GTID     string `json:"gtid,omitempty"`

	ServerTables string `json:"server_tables,omitempty"`

	SQL    string `json:"sql,omitempty"`
	Schema string `json:"schema,omitempty"`
	// These two may have bytes that are not UTF-8.
	Exact  []byte `json:"exact,omitempty"`
	Pasted []byte `json:"pasted,omitempty"`

	ServerVersion       int    `json:"server_version,omitempty"`
	MariaDB             bool   `json:"mariadb,omitempty"`
	ErrorCode           uint16 `json:"error_code,omitempty"`
	Printed             bool   `json:"printed,omitempty"`
	UsesTemporary       bool   `json:"uses_temporary,omitempty"`
	SQLMode             uint64 `json:"sql_mode,omitempty,string"`
	ClientCollation     uint16 `json:"client_collation,omitempty"`
	ConnectionCollation uint16 `json:"connection_collation,omitempty"`
	ServerCollation     uint16 `json:"server_collation,omitempty"`
	DefaultCollations   []byte `json:"default_collations,omitempty"`
	ExplicitDefaults    bool   `json:"explicit_defaults,omitempty"`
	HasSchemas          bool   `json:"has_schemas,omitempty"`
	HasXID              bool   `json:"has_xid,omitempty"`
}

// MarshalJSON masks passwords, such as that in the CONNECTION of a FEDERATED table.
func (l Lesson) MarshalJSON() ([]byte, error) {
	stored := storedLesson{
		File: l.from.File, Number: l.log, Position: l.from.Position, Time: l.from.Time, GTID: gtidText(l.gtid), ServerTables: schema.Mask(l.tables),
	}
	if s := l.statement; s != nil {
		masked := func(text string) string {
			other := *s
			other.Text = text
			return other.Masked()
		}
		stored.SQL, stored.Schema, stored.Exact, stored.Pasted = s.Masked(), s.Schema, []byte(masked(s.Exact)), []byte(masked(s.Pasted))
		stored.ServerVersion, stored.MariaDB, stored.ErrorCode, stored.Printed = s.ServerVersion, s.MariaDB, s.ErrorCode, s.Printed
		stored.UsesTemporary, stored.SQLMode, stored.DefaultCollations = s.UsesTemporary, s.SQLMode, []byte(s.DefaultCollations)
		stored.ClientCollation, stored.ConnectionCollation, stored.ServerCollation = s.ClientCollation, s.ConnectionCollation, s.ServerCollation
		stored.ExplicitDefaults, stored.HasSchemas, stored.HasXID = s.ExplicitDefaults, s.HasSchemas, s.HasXID
	}
	return json.Marshal(stored)
}

// UnmarshalJSON reads what MarshalJSON writes.
func (l *Lesson) UnmarshalJSON(text []byte) error {
	var s storedLesson
	if err := json.Unmarshal(text, &s); err != nil {
		return err
	}
	if (s.SQL == "") == (s.ServerTables == "") {
		return errors.New("a definition needs either sql or server_tables")
	}
	*l = Lesson{log: s.Number, from: Moment{Place{s.File, s.Position}, s.Time}, tables: s.ServerTables}
	l.gtid, _ = event.ParseGTID(s.GTID) // It is zero where there is none.
	if s.SQL == "" {
		return nil
	}
	l.statement = &schema.Statement{
		Text: s.SQL, Schema: s.Schema, Exact: string(s.Exact), Pasted: string(s.Pasted), Printed: s.Printed, UsesTemporary: s.UsesTemporary,
		ErrorCode: s.ErrorCode, ServerVersion: s.ServerVersion, MariaDB: s.MariaDB,
		Settings: event.Settings{
			SQLMode: s.SQLMode, ClientCollation: s.ClientCollation, ConnectionCollation: s.ConnectionCollation, ServerCollation: s.ServerCollation,
			DefaultCollations: event.Collations(s.DefaultCollations), ExplicitDefaults: s.ExplicitDefaults, HasSchemas: s.HasSchemas, HasXID: s.HasXID,
		},
	}
	return nil
}
