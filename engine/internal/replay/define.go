package replay

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/go-mysql-org/go-mysql/mysql"

	"github.com/binlogsql/binlogsql/engine/internal/apply"
	"github.com/binlogsql/binlogsql/internal/charset"
	"github.com/binlogsql/binlogsql/internal/remote"
	"github.com/binlogsql/binlogsql/internal/schema"
	"github.com/binlogsql/binlogsql/internal/schema/ddl"
	"github.com/binlogsql/binlogsql/internal/sqltext"
	"github.com/binlogsql/binlogsql/internal/token"
)

// DDL commits by itself, so no mark can be in its transaction. One is stored before it and another after it. If a run
// finds only the first, the statement may or may not have run:
//
//   - One that makes, alters or renames tables has run if their fingerprint has changed. Otherwise it either has not
//     run, or changes nothing.
//   - Any other is run again, and may then find its work done.

// doneErrors are those of DDL whose work is done: its object is there already, or is gone.
var doneErrors = []uint16{
	mysql.ER_DB_CREATE_EXISTS, mysql.ER_DB_DROP_EXISTS, mysql.ER_TABLE_EXISTS_ERROR, mysql.ER_BAD_TABLE_ERROR, mysql.ER_SP_ALREADY_EXISTS,
	mysql.ER_SP_DOES_NOT_EXIST, mysql.ER_TRG_ALREADY_EXISTS, mysql.ER_TRG_DOES_NOT_EXIST, unknownSequence, unknownView,
}

// These are MariaDB's.
const unknownSequence, unknownView = 4091, 4092

// define runs DDL on the target, once. m is its mark, and earlier the one that an earlier run has left at it.
func (s *step) define(st *statement, m, earlier mark) (err error) {
	var names []schema.Name
	for _, name := range st.names() {
		names = append(names, s.rewritten(name))
	}
	if m.Fingerprint, err = s.fingerprint(st, names); err != nil {
		return s.Target.Explain(err)
	}
	store := func(o outcome) error {
		m.Outcome, s.wrote = o, true
		if err := s.checkpoint.storeStart(); err != nil {
			return s.Target.Explain(err)
		}
		return s.target.Exec(s.checkpoint.put(map[string]string{statementPart: encode(m)}))
	}
	isUnsure := earlier.Outcome == begun
	if isUnsure && m.Fingerprint != earlier.Fingerprint {
		return store(done)
	}
	if err := store(begun); err != nil {
		return err
	}
	if err := s.flushMarks(); err != nil {
		return cmp.Or(store(refused), s.Target.Explain(err))
	}
	err = s.runDDL(st, names)
	s.target.Forget(names, strings.Contains(strings.ToUpper(st.logged.Text), "REFERENCES"))
	switch wasDone := isUnsure && m.Fingerprint == "" && slices.Contains(doneErrors, remote.ErrorCode(err)); {
	case remote.Unreachable(err):
		return s.Target.Explain(err)
	case err != nil && !wasDone:
		return cmp.Or(store(refused), st.refusal(masked{err}))
	}
	s.Statements++
	return store(done)
}

// flushMarks is for a server that keeps definitions in files, which would outlast a crash that its latest commits do not.
func (s *step) flushMarks() error {
	if s.target.IsMySQL8() {
		return nil
	}
	setting, err := s.target.Value("SELECT @@innodb_flush_log_at_trx_commit")
	if err != nil || setting == "1" {
		return err
	}
	if err := s.target.Exec("FLUSH NO_WRITE_TO_BINLOG ENGINE LOGS"); err != nil {
		return fmt.Errorf("%w: with innodb_flush_log_at_trx_commit=%s, the checkpoint must be flushed before DDL", err, setting)
	}
	return nil
}

// masked hides the text of a syntax error: the server quotes the statement there, and it may hold a password.
type masked struct{ error }

func (m masked) Error() string {
	if remote.ErrorCode(m.error) == mysql.ER_PARSE_ERROR {
		return "the target does not know its syntax"
	}
	return m.error.Error()
}

func (m masked) Unwrap() error { return m.error }

// autoIncrement is the part of a definition that a restart can change.
var autoIncrement = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(` AUTO_INCREMENT=\d+`) })

func (s *step) fingerprint(st *statement, names []schema.Name) (string, error) {
	if !slices.Contains([]string{ddl.CreateTable, ddl.AlterTable, ddl.RenameTable, ddl.CreateIndex, ddl.DropIndex}, st.Type) {
		return "", nil
	}
	digest := sha256.New()
	for i, name := range names {
		questions := "SHOW CREATE TABLE " + sqltext.Quote(name)
		// Only their rows can show that tables have changed places.
		if st.Change.Partitions.Action == ddl.Exchange && i > 0 || permutes(st.Renames) {
			questions += "; CHECKSUM TABLE " + sqltext.Quote(name)
		}
		results, err := s.target.Run(questions)
		if code := remote.ErrorCode(err); err != nil && code != mysql.ER_NO_SUCH_TABLE && code != mysql.ER_BAD_DB_ERROR {
			return "", err
		}
		fmt.Fprintln(digest, autoIncrement().ReplaceAllString(fmt.Sprint(results), ""))
	}
	return fmt.Sprintf("%x", digest.Sum(nil)[:16]), nil
}

// permutes tells whether renames leave the same names in use.
func permutes(renames []ddl.Rename) bool {
	gains := map[schema.Name]int{}
	for _, r := range renames {
		gains[r.From]--
		gains[r.To]++
	}
	return len(renames) > 0 && !slices.ContainsFunc(renames, func(r ddl.Rename) bool { return gains[r.From] != 0 })
}

// runDDL runs a statement as its session did. It is on the session that holds the checkpoint's lock, so
// that no later run begins while it goes on.
func (s *step) runDDL(st *statement, names []schema.Name) error {
	text, isLogged := s.textOf(st)
	err := s.target.Fits(len(text))
	if err == nil {
		err = s.use(st, names)
	}
	if err == nil {
		err = s.setSession(st, isLogged)
	}
	if err == nil {
		err = s.target.Exec(text)
	}
	return cmp.Or(err, s.target.Exec(s.target.Settings()))
}

// use allows for a default database that the target lacks and the statement does not act on.
func (s *step) use(st *statement, names []schema.Name) error {
	if st.usesSchema {
		database := s.rewritten(st.series.Spelled(schema.Name{Schema: st.logged.Schema})).Schema
		err := s.target.Exec("USE " + token.QuoteName(database))
		if remote.ErrorCode(err) == 0 || slices.ContainsFunc(names, func(name schema.Name) bool { return name.Schema == database }) {
			return err
		}
	}
	return s.target.Exec("USE " + apply.Database)
}

// textOf is the statement's logged bytes, if those will do, and otherwise UTF-8.
func (s *step) textOf(st *statement) (text string, isLogged bool) {
	source := cmp.Or(st.logged.Exact, st.logged.Text)
	if text = s.rewriteText(st, source); st.logged.Printed {
		// MySQL logs CREATE TABLE … SELECT so. Its rows follow.
		return strings.TrimSuffix(text, " START TRANSACTION"), false
	}
	if text == source {
		return string(st.event.Text), true
	}
	return text, false
}

func (s *step) setSession(st *statement, isLogged bool) error {
	// removedModes are those that MySQL 8.0 refuses, and modes past 32 bits differ between MySQL and MariaDB.
	const removedModes, commonModes, noBackslashEscapes = 0x1003FF00, 1<<32 - 1, 1 << 20
	t, logged, env := s.target, &st.logged, st.event.Session.Environment()
	mode := logged.SQLMode
	if logged.MariaDB != t.IsMariaDB() {
		mode &= commonModes
	}
	if t.IsMySQL8() {
		mode &^= removedModes
	}
	if logged.Printed {
		mode &^= noBackslashEscapes
	}
	settings := fmt.Sprintf("SET sql_mode = %d, timestamp = %d.%06d, time_zone = %s, foreign_key_checks = %t, auto_increment_increment = %d, auto_increment_offset = %d, lc_time_names = %d"+
		" /*M! , check_constraint_checks = %t, sql_if_exists = %t */",
		mode, st.timestamp, env.Micros, apply.Text(cmp.Or(env.TimeZone, "+00:00")), !env.NoForeignKeyChecks, env.Increment, env.Offset, env.Locale, !env.NoCheckConstraints, env.IfExists)
	if logged.ServerCollation != 0 {
		settings += fmt.Sprintf(", collation_connection = %d, collation_server = %d", logged.ConnectionCollation, logged.ServerCollation)
	}
	if isLogged && logged.ClientCollation != 0 {
		settings += fmt.Sprintf(", character_set_client = %d", logged.ClientCollation)
	}
	if err := s.setPrivileged(st); err != nil {
		return err
	}
	return t.Exec(settings)
}

// setPrivileged sets, only where they differ, the variables that take a privilege or that some servers lack.
func (s *step) setPrivileged(st *statement) error {
	wanted := map[string]string{"sql_generate_invisible_primary_key": "OFF"}
	if strings.Contains(strings.ToUpper(st.logged.Text), "TIMESTAMP") {
		wanted["explicit_defaults_for_timestamp"] = map[bool]string{true: "ON", false: "OFF"}[st.logged.ExplicitDefaults]
	}
	var defaults []string
	for _, id := range st.logged.DefaultCollations.IDs() {
		set, _, _ := strings.Cut(charset.CollationName(id), "_")
		wanted["default_collation_for_"+set], defaults = charset.CollationName(id), append(defaults, set+"="+charset.CollationName(id))
	}
	if st.logged.MariaDB {
		wanted["character_set_collations"] = strings.Join(defaults, ",")
	}
	if s.variables == nil {
		rows, err := s.target.Query("SHOW SESSION VARIABLES")
		if err != nil {
			return err
		}
		s.variables = map[string]string{}
		for _, variable := range rows {
			s.variables[variable[0]] = variable[1]
		}
	}
	for name, value := range wanted {
		if now, exists := s.variables[name]; exists && now != value {
			if err := s.target.Exec("SET " + name + " = " + apply.Text(value)); err != nil {
				return err
			}
			s.variables[name] = value
		}
	}
	return nil
}
