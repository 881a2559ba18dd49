package engine_test

import (
	"encoding/hex"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/binlogsql/binlogsql/engine"
	"github.com/binlogsql/binlogsql/internal/enginetest"
	"github.com/binlogsql/binlogsql/internal/mysqltest"
)

// The password is right, so a login that fails is one in which it was not sent.
func TestAPasswordGoesInClearOnlyWithTheOptionAndTLS(t *testing.T) {
	plugins := filepath.Join(mysqltest.MySQL57.Program("mysqld"), "..", "..", "lib", "plugin")
	db := mysqltest.Start(t, mysqltest.MySQL57, append(mysqltest.NewCertificates(t).ServerOptions(), "--plugin-dir="+plugins, "--plugin-load-add=auth_test_plugin.so")...)
	db.Exec(t, "CREATE USER clear IDENTIFIED WITH cleartext_plugin_server AS 'word'", "GRANT SELECT, REPLICATION SLAVE, REPLICATION CLIENT ON *.* TO clear")
	address := fmt.Sprintf("mysql://clear@127.0.0.1:%d", db.Port)
	const old = "TLSv1.1" // This build knows no later one.
	for _, c := range []struct {
		options    engine.RemoteOptions
		line, want string
	}{
		{engine.RemoteOptions{TLSVersion: old, EnableCleartextPlugin: true}, "", ""},
		{engine.RemoteOptions{TLSVersion: old}, "enable_cleartext_plugin", ""},
		{engine.RemoteOptions{TLSVersion: old}, "", "give --enable-cleartext-plugin"},
		{engine.RemoteOptions{TLSVersion: old}, "enable-cleartext-plugin=0", "give --enable-cleartext-plugin"},
		{engine.RemoteOptions{SSLMode: "DISABLED"}, "", "has no TLS"},
		{engine.RemoteOptions{SSLMode: "DISABLED", EnableCleartextPlugin: true}, "", "has no TLS"},
		{engine.RemoteOptions{EnableCleartextPlugin: true}, "", "--tls-version"},
	} {
		c.options.DefaultsFile = filepath.Join(t.TempDir(), "my.cnf")
		if err := os.WriteFile(c.options.DefaultsFile, []byte("[client]\npassword=word\n"+c.line), 0o600); err != nil {
			t.Fatal(err)
		}
		for _, options := range []engine.Options{{Sources: []string{address}}, {Sources: []string{db.LogDir}, Attach: []string{"live=" + address + "/mysql"}}} {
			options.Source = engine.SourceOptions{CacheDir: t.TempDir(), Remote: c.options}
			e, err := engine.Open(t.Context(), options)
			if err == nil {
				enginetest.Expect(t, e, "SELECT COUNT(*) > 0 FROM events", "1")
				err = e.Close()
			}
			if (err == nil) != (c.want == "") || !strings.Contains(fmt.Sprint(err), c.want) {
				t.Errorf("%+v with %q, attaching %v: got %v, want %q", c.options, c.line, options.Attach, err, c.want)
			}
		}
	}
}

// Each credential holds this, and so does no other value.
const credential = "C0FFEE"

func TestCredentialsInRowsAreMasked(t *testing.T) {
	t.Setenv("MYSQL_PWD", "")
	const hash = "*" + credential + "0000000000000000000000000000000000"
	mysql := []string{
		"SET binlog_rows_query_log_events = ON, sql_mode = ''",
		"UPDATE user SET authentication_string = '" + hash + "' WHERE User = 'ann'",
		"INSERT INTO slave_master_info (User_name, User_password) VALUES ('ann', '" + credential + "')",
	}
	for version, statements := range map[mysqltest.Version][]string{
		mysqltest.MySQL57: mysql,
		mysqltest.MySQL84: append(mysql[:len(mysql):len(mysql)],
			"INSERT INTO password_history VALUES ('%', 'ann', NOW(), '"+hash+"')",
			`UPDATE user SET User_attributes = JSON_OBJECT('additional_password', '`+hash+`', 'pad', REPEAT('x', 200)) WHERE User = 'ann'`,
			"SET binlog_row_value_options = PARTIAL_JSON",
			"UPDATE user SET User_attributes = JSON_SET(User_attributes, '$.additional_password', '"+credential+"') WHERE User = 'ann'"),
		mysqltest.MariaDB: {"UPDATE global_priv SET Priv = JSON_SET(Priv, '$.authentication_string', '" + hash + "') WHERE User = 'ann'"},
	} {
		t.Run(string(version), func(t *testing.T) {
			db := mysqltest.Start(t, version, "--binlog-format=ROW", "--log-output=TABLE")
			db.Exec(t, "CREATE DATABASE app", "CREATE TABLE app.servers (password TEXT)", "INSERT INTO app.servers VALUES ('own')",
				"CREATE USER ann IDENTIFIED BY 'word'", "USE mysql", "SET GLOBAL general_log = ON")
			db.Exec(t, statements...)
			db.Exec(t, "INSERT INTO servers (Server_name, Host, Owner, Password) VALUES ('far', 'h', '', '"+credential+"'), ('open', 'h', '', '')",
				"CREATE TABLE servers_copy AS SELECT * FROM servers",
				"FLUSH BINARY LOGS", "UPDATE servers SET Password = '"+credential+"2' WHERE Server_name = 'far'", "SET GLOBAL general_log = OFF")
			address := db.Address("root")
			options := engine.SourceOptions{Remote: engine.RemoteOptions{NoDefaults: true}}
			unnamed := enginetest.Logs(t, db.LogDir)
			named := enginetest.Open(t, engine.Options{Sources: []string{address}, Attach: []string{"live=" + address + "/mysql"}, Source: options})

			for _, e := range []*engine.Engine{unnamed, named} {
				queries := []string{"SELECT * FROM changes_sql", "SELECT info FROM events", "SELECT query FROM statements"}
				for _, table := range enginetest.Query(t, e, "SELECT DISTINCT table_name FROM changes WHERE schema_name = 'mysql'").Rows {
					queries = append(queries, "SELECT * FROM mysql_log."+table[0])
					if e == named {
						queries = append(queries, "SELECT * FROM live."+table[0], "SELECT * FROM live.user", "SELECT argument FROM live.general_log")
					}
				}
				for _, query := range queries {
					wantMasked(t, query, enginetest.Text(enginetest.Query(t, e, query).Rows))
				}
				enginetest.Expect(t, e, "SELECT new_password FROM app.servers", "own")
				enginetest.Expect(t, e, "SELECT COUNT(redo_sql), COUNT(undo_sql) FROM changes_sql WHERE schema_name = 'mysql'", "0 | 0")
			}
			enginetest.Expect(t, unnamed, "SELECT row_after->>'$.col_5' FROM changes WHERE schema_name = 'mysql' AND table_name = 'servers'", "<secret>\n\n<secret>")
			enginetest.Expect(t, named, "SELECT changed_columns, new_Host, new_Password FROM mysql_log.servers WHERE type = 'UPDATE'", `["Password"] | h | <secret>`)
			enginetest.Expect(t, named, "SELECT COUNT(*) FROM mysql_log.servers WHERE new_Password LIKE 'C0%'", "0")
			enginetest.Expect(t, named, "SELECT COUNT(*) FROM live.servers WHERE Password = '"+credential+"2'", "0")
			enginetest.Expect(t, named, "SELECT Server_name, Password FROM live.servers WHERE Password IN ('<secret>', '') ORDER BY 1", "far | <secret>\nopen | ")

			logs := db.Rows(t, "SHOW BINARY LOGS")
			last := enginetest.Open(t, engine.Options{Sources: []string{address}, From: logs[len(logs)-1][0] + ":4", Source: options})
			enginetest.Expect(t, last, "SELECT type, old_Password, new_Password FROM net_changes('mysql_log.servers')", "UPDATE | <secret> | <secret>")
			if _, err := last.Undo(t.Context(), io.Discard, engine.UndoOptions{Where: "TRUE"}); !strings.Contains(fmt.Sprint(err), "holds credentials") {
				t.Errorf("undo: %v", err)
			}
			wantMaskedExport(t, unnamed, db.LogDir)
			wantMaskedExport(t, named, db.LogDir)
		})
	}
}

func wantMaskedExport(t *testing.T, e *engine.Engine, logs string) {
	t.Helper()
	dir := t.TempDir()
	if _, err := e.Export(t.Context(), engine.ExportOptions{Dir: dir, Where: "schema_name = 'mysql'"}); err != nil {
		t.Fatal(err)
	}
	files, _ := filepath.Glob(filepath.Join(dir, "*", "*", "*", "*.parquet"))
	all := ""
	for _, file := range files {
		reader := enginetest.Open(t, engine.Options{Sources: []string{logs}, Attach: []string{"exported=" + file}})
		all += enginetest.Text(enginetest.Query(t, reader, "SELECT * FROM exported").Rows)
	}
	if wantMasked(t, "the export", all); !strings.Contains(all, "<secret>") {
		t.Errorf("no mask in %v", files)
	}
}

func TestAServerThatEncryptsItsLogsIsQueriedAndLeavesNothingInTheCache(t *testing.T) {
	keys, cache := filepath.Join(t.TempDir(), "keys"), t.TempDir()
	if err := os.WriteFile(keys, []byte("1;"+strings.Repeat("ab", 32)+"\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	// The version is false too.
	db := mysqltest.Start(t, mysqltest.MariaDB, "--version=8.0.30",
		"--plugin-load-add=file_key_management", "--file-key-management-filename="+keys, "--encrypt-binlog=ON")
	db.Exec(t, "CREATE DATABASE d", "CREATE TABLE d.t (v LONGTEXT)", "INSERT INTO d.t VALUES (REPEAT('x', 3000000))", "FLUSH BINARY LOGS", "DELETE FROM d.t")
	options := engine.SourceOptions{CacheDir: cache, Remote: engine.RemoteOptions{NoDefaults: true}}
	t.Run("query", func(t *testing.T) {
		e := enginetest.Open(t, engine.Options{Sources: []string{db.Address("root")}, Source: options})
		enginetest.Expect(t, e, "SELECT type, LENGTH(COALESCE(new_v, old_v)) FROM d.t", "INSERT | 3000000\nDELETE | 3000000")
	})
	left, _ := filepath.Glob(filepath.Join(cache, "*", "entries", "*"))
	for _, path := range left {
		if content, err := os.ReadFile(path); err != nil || len(content) > 1000 || strings.Contains(string(content), "CREATE") {
			t.Errorf("the cache keeps %.200q (%v)", content, err)
		}
	}
}

func wantMasked(t *testing.T, what, text string) {
	t.Helper()
	for _, form := range []string{credential, hex.EncodeToString([]byte(credential))} {
		if at := strings.Index(strings.ToUpper(text), form); at >= 0 {
			t.Errorf("%s shows a credential: %s", what, text[max(0, at-200):at+len(form)])
		}
	}
}
