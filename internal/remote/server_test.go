package remote

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/binlogsql/binlogsql/decoder/event"
	"github.com/binlogsql/binlogsql/internal/cache"
	"github.com/binlogsql/binlogsql/internal/mysqltest"
)

func TestServers(t *testing.T) {
	behaviours := []struct {
		name string
		run  func(*testing.T, *mysqltest.Server)
	}{
		{"copies are the server's files", copiesAreTheServersFiles},
		{"a top-up appends only what is new", topUpAppendsOnlyWhatIsNew},
		{"reset logs are not served from the cache", resetLogsAreNotServedFromTheCache},
		{"a damaged or deleted cache is refilled", damagedCacheIsRefilled},
		{"a dropped connection resumes or fails", droppedConnectionResumesOrFails},
		{"a window fetches only its logs", windowFetchesOnlyItsLogs},
		{"an XA commit brings the log that prepared it", xaCommitBringsItsPrepare},
		{"purged logs are reported", purgedLogsAreReported},
		{"definitions follow DDL", definitionsFollowDDL},
		{"the cache is closed to those who may not read", cacheIsClosedWithoutPrivileges},
		{"a log of another GTID mode is named", logOfAnotherGTIDModeIsNamed},
		{"TLS modes", tlsModes},
		{"a crash under load", crashUnderLoad},
		{"a log cut by a crash", logCutByCrash},
	}
	for _, version := range []mysqltest.Version{mysqltest.MariaDB, mysqltest.MySQL57, mysqltest.MySQL84, mysqltest.MySQL96} {
		t.Run(string(version), func(t *testing.T) {
			t.Parallel()
			db := mysqltest.Start(t, version, "--max-allowed-packet=64M", "--binlog-format=ROW")
			db.Exec(t, "CREATE DATABASE shop", "CREATE TABLE shop.t (id INT AUTO_INCREMENT PRIMARY KEY, v LONGBLOB)")
			for _, behaviour := range behaviours {
				// Restarts are slow, and 9.6 recovers as 8.4 does.
				if version == mysqltest.MySQL96 && strings.Contains(behaviour.name, "crash") {
					continue
				}
				t.Run(behaviour.name, func(t *testing.T) {
					resetLogs(t, db)
					behaviour.run(t, db)
				})
			}
		})
	}
}

func insert(size int) string {
	return fmt.Sprintf("INSERT INTO shop.t (v) VALUES (REPEAT('x', %d))", size)
}

func copiesAreTheServersFiles(t *testing.T, db *mysqltest.Server) {
	db.Exec(t, insert(1), "FLUSH BINARY LOGS", "FLUSH BINARY LOGS", insert(17<<20),
		"SET GLOBAL binlog_checksum = NONE", insert(2), "SET GLOBAL binlog_checksum = CRC32", insert(3))
	s := open(t, addressOf(db), t.TempDir())
	wantServersFiles(t, db, s)
	db.Exec(t, insert(4), "FLUSH BINARY LOGS")
	if snapshot := wantServersFiles(t, db, s); len(snapshot.Warnings) > 0 || snapshot.Definitions == "" {
		t.Errorf("warnings %q, advice %q", snapshot.Warnings, snapshot.Advice)
	}
}

func topUpAppendsOnlyWhatIsNew(t *testing.T, db *mysqltest.Server) {
	// A log made in this very second is compared whole, so these are dated back.
	db.Exec(t, "SET timestamp = 1700000000", "FLUSH BINARY LOGS", insert(1<<20), "FLUSH BINARY LOGS", "SET timestamp = DEFAULT",
		insert(1<<20))
	purgeFirstLog(t, db)
	p, dir := newProxy(t, db), t.TempDir()
	before := wantServersFiles(t, db, open(t, p.address, dir))
	db.Exec(t, insert(1))
	p.received.Store(0)
	after := wantServersFiles(t, db, open(t, p.address, dir))
	if got := p.received.Load(); got > 10_000 {
		t.Errorf("one more row cost %d bytes", got)
	}
	if !os.SameFile(before.Logs[1].Info, after.Logs[1].Info) || !before.Logs[0].Info.ModTime().Equal(after.Logs[0].Info.ModTime()) {
		t.Error("the copies were written anew")
	}
}

func resetLogsAreNotServedFromTheCache(t *testing.T, db *mysqltest.Server) {
	s := open(t, addressOf(db), t.TempDir())
	defer db.Exec(t, "SET timestamp = DEFAULT")
	earlier := ""
	// The logs have the same names and sizes each time, and with a fixed clock the same times.
	for _, clock := range []string{"DEFAULT", "1700000000"} {
		for _, letter := range "abc" {
			db.Exec(t, "SET timestamp = "+clock)
			resetLogs(t, db)
			db.Exec(t, fmt.Sprintf("INSERT INTO shop.t (v) VALUES ('%c')", letter))
			db.Exec(t, "FLUSH BINARY LOGS")
			copied := wantServersFiles(t, db, s).Logs[0].Path
			wantGone(t, earlier)
			earlier = copied
		}
	}
}

func damagedCacheIsRefilled(t *testing.T, db *mysqltest.Server) {
	db.Exec(t, insert(1000), "FLUSH BINARY LOGS", insert(1000))
	dir := t.TempDir()
	s := open(t, addressOf(db), dir)
	logs := wantServersFiles(t, db, s).Logs
	if err := errors.Join(os.Truncate(logs[0].Path, 300), os.Truncate(logs[1].Path, logs[1].Info.Size()+50)); err != nil {
		t.Fatal(err)
	}
	wantServersFiles(t, db, s)
	if err := os.RemoveAll(dir); err != nil {
		t.Fatal(err)
	}
	wantServersFiles(t, db, s)
}

func droppedConnectionResumesOrFails(t *testing.T, db *mysqltest.Server) {
	db.Exec(t, "SET timestamp = 1700000000", "FLUSH BINARY LOGS", "SET timestamp = DEFAULT")
	for range 30 {
		db.Exec(t, insert(20_000))
	}
	p := newProxy(t, db)
	s := open(t, p.address, t.TempDir())
	s.firstPause = time.Millisecond
	p.cutAfter.Store(150_000)
	wantServersFiles(t, db, s)

	db.Exec(t, insert(200_000))
	_, err := s.Fetch(t.Context(), Window{})
	wantError(t, err, "binlog.000002", "connection was lost")
	p.cutAfter.Store(0)
	wantServersFiles(t, db, s)

	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := s.Fetch(ctx, Window{}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v after a cancel", err)
	}
}

func windowFetchesOnlyItsLogs(t *testing.T, db *mysqltest.Server) {
	// starts[i] is just before the first of log i+1's two transactions.
	var starts []time.Time
	for range 6 {
		starts = append(starts, time.Now())
		// A session's clock must mislead neither the rotation's timestamp nor us.
		db.Exec(t, insert(1), insert(1), "SET timestamp = 1700000000", "FLUSH BINARY LOGS", "SET timestamp = DEFAULT")
	}
	byTime := func(logs string) string {
		if db.Version == mysqltest.MySQL57 || db.Version == mysqltest.MariaDB {
			return "1 2 3 4 5 6 7"
		}
		return logs
	}
	shared := t.TempDir()
	for _, c := range []struct {
		window    Window
		lookAhead int64
		want      string
	}{
		{Window{FromFile: "binlog.000003", ToFile: "binlog.000004"}, 0, "3 4"},
		{Window{FromFile: "binlog.000003", ToFile: "binlog.000004"}, defaultLookAhead, "3 4 5 6 7"},
		{Window{FromFile: "other.000003"}, 0, "1 2 3 4 5 6 7"},
		{Window{From: starts[3], To: starts[4]}, 0, byTime("3 4")},
		{Window{From: time.Now()}, 0, byTime("6 7")},
		{Window{To: starts[0]}, 0, byTime("1")},
	} {
		for _, dir := range []string{t.TempDir(), shared} {
			s := open(t, addressOf(db), dir)
			s.lookAhead = c.lookAhead
			snapshot := fetch(t, s, c.window)
			got := names(snapshot)
			// Later logs that are already here cost nothing, and are given too.
			if got != c.want && (dir != shared || !strings.HasPrefix(got, c.want)) {
				t.Errorf("%+v: got logs %s; want %s", c.window, got, c.want)
			}
			// Logs that are left out may hold DDL.
			if reached := strings.HasSuffix(got, "7"); reached == (snapshot.Definitions == "") || reached == strings.Contains(snapshot.Advice, "in place of --to") {
				t.Errorf("%+v: logs %s come with %d bytes of definitions and the advice %q", c.window, got, len(snapshot.Definitions), snapshot.Advice)
			}
		}
	}
}

func xaCommitBringsItsPrepare(t *testing.T, db *mysqltest.Server) {
	db.Exec(t, insert(1), "FLUSH BINARY LOGS",
		"XA START 'a'", insert(1), "XA END 'a'", "XA PREPARE 'a'")
	if _, err := db.Script("FLUSH BINARY LOGS"); err != nil {
		t.Fatal(err)
	}
	db.Exec(t, "XA COMMIT 'a'", "FLUSH BINARY LOGS",
		"XA START 'b'", insert(1), "XA END 'b'", "XA PREPARE 'b'", "XA COMMIT 'b'",
		"XA START 'c'", insert(1), "XA END 'c'", "XA COMMIT 'c' ONE PHASE")
	s := open(t, addressOf(db), t.TempDir())
	for from, want := range map[string]string{"binlog.000003": "2 3 4", "binlog.000004": "4"} {
		if got := names(fetch(t, s, Window{FromFile: from})); got != want {
			t.Errorf("from %s: got logs %s, want %s", from, got, want)
		}
	}
}

func purgedLogsAreReported(t *testing.T, db *mysqltest.Server) {
	db.Exec(t, insert(1), "FLUSH BINARY LOGS", insert(1), "FLUSH BINARY LOGS", insert(1), "FLUSH BINARY LOGS")
	dir := t.TempDir()
	s, other := open(t, addressOf(db), dir), open(t, addressOf(db), dir)
	purged := wantServersFiles(t, db, other).Logs[0].Path
	s.store.cache.Put(cache.SummaryKey(purged), []byte("summary"))
	purgeFirstLog(t, db)
	wantServersFiles(t, db, s)
	readFile(t, purged) // The other process may be reading it.
	other.store.cache.Close()
	wantServersFiles(t, db, s)
	wantGone(t, purged)
	wantGone(t, s.store.cache.Path(cache.SummaryKey(purged)))
	_, err := s.Fetch(t.Context(), Window{FromFile: "binlog.000001"})
	wantError(t, err, "binlog.000001 has been purged", "binlog.000002")
	if got := fmt.Sprint(fetch(t, s, Window{From: time.Now().Add(-time.Hour)}).Warnings); !strings.Contains(got, "purged") {
		t.Errorf("a window before the oldest log gave warnings %s", got)
	}
	if err := os.Remove(filepath.Join(db.LogDir, "binlog.000003")); err != nil {
		t.Fatal(err)
	}
	snapshot := fetch(t, open(t, addressOf(db), t.TempDir()), Window{})
	if names(snapshot) != "2 4" || !strings.Contains(fmt.Sprint(snapshot.Warnings), "binlog.000003") {
		t.Errorf("with a log deleted: logs %s, warnings %q", names(snapshot), snapshot.Warnings)
	}
}

func definitionsFollowDDL(t *testing.T, db *mysqltest.Server) {
	db.Exec(t, "CREATE DATABASE `a``;é` CHARACTER SET latin1 COLLATE latin1_bin",
		"CREATE TABLE `a``;é`.`o; 'r` (id INT, note TEXT COMMENT 'x;\\ny') PARTITION BY HASH (id) PARTITIONS 2",
		"CREATE VIEW `a``;é`.seen AS SELECT 1",
		"CREATE TRIGGER `a``;é`.stamp BEFORE INSERT ON `a``;é`.`o; 'r` FOR EACH ROW SET NEW.note = 'it''s'")
	defer db.Exec(t, "DROP DATABASE `a``;é`")
	dir := t.TempDir()
	reads := func() string { return db.Rows(t, "SHOW GLOBAL STATUS LIKE 'Com_show_create_table'")[0][1] }
	check := func() {
		t.Helper()
		create := db.Rows(t, "SHOW CREATE TABLE `a``;é`.`o; 'r`")[0][1]
		want := "CREATE DATABASE `a``;é` DEFAULT CHARACTER SET latin1 COLLATE latin1_bin;\nUSE `a``;é`;\n" + create +
			";\nCREATE TRIGGER `stamp` BEFORE INSERT ON `o; 'r` FOR EACH ROW BEGIN END;\n"
		if got := fetch(t, open(t, addressOf(db), dir), Window{}); !strings.Contains(got.Definitions, want) || got.Advice != "" {
			t.Fatalf("advice %q, and no\n%s\nin\n%.1000s", got.Advice, want, got.Definitions)
		}
	}
	check()
	before := reads()
	db.Exec(t, insert(1), "FLUSH BINARY LOGS", insert(1))
	if fetch(t, open(t, addressOf(db), dir), Window{}); reads() != before {
		t.Error("definitions were read again with no DDL")
	}
	db.Exec(t, "/* why */ ALTER TABLE `a``;é`.`o; 'r` ADD COLUMN later INT", "FLUSH BINARY LOGS")
	check()
	if db.Version == mysqltest.MySQL57 || db.Version == mysqltest.MariaDB {
		return
	}
	db.Exec(t, "SET GLOBAL show_gipk_in_create_table_and_information_schema = OFF", "SET sql_generate_invisible_primary_key = ON",
		"CREATE TABLE `a``;é`.keyless (a INT)", "SET sql_generate_invisible_primary_key = OFF")
	defer db.Exec(t, "SET GLOBAL show_gipk_in_create_table_and_information_schema = ON")
	if got := fetch(t, open(t, addressOf(db), dir), Window{}); !strings.Contains(got.Definitions, "my_row_id") {
		t.Errorf("a generated key that the server hides is not in\n%.1000s", got.Definitions)
	}
}

func cacheIsClosedWithoutPrivileges(t *testing.T, db *mysqltest.Server) {
	const account, password = "'reader'@'127.0.0.1'", "s3cret/word"
	const grant = "GRANT REPLICATION SLAVE, REPLICATION CLIENT ON *.* TO " + account
	db.Exec(t, "CREATE USER "+account+" IDENTIFIED BY '"+password+"'", insert(1))
	defer db.Exec(t, "DROP USER "+account)
	dir := t.TempDir()
	fetch(t, open(t, addressOf(db), dir), Window{})
	login := Login{User: "reader", Password: "wrong-word", Address: addressOf(db)}
	_, err := Open(t.Context(), login, newCache(t, dir))
	if wantError(t, err, "ERROR 1045", "MYSQL_PWD"); strings.Contains(err.Error(), login.Password) {
		t.Errorf("the password is in %q", err)
	}
	login.Password = password
	_, err = Open(t.Context(), login, newCache(t, dir))
	wantError(t, err, "the REPLICATION CLIENT privilege", grant)

	db.Exec(t, "GRANT REPLICATION CLIENT ON *.* TO "+account)
	fetch(t, open(t, addressOf(db), dir), Window{})
	s, err := Open(t.Context(), login, newCache(t, dir))
	if err != nil {
		t.Fatal(err)
	}
	_, err = s.Fetch(t.Context(), Window{})
	wantError(t, err, "the REPLICATION SLAVE privilege", grant)

	db.Exec(t, grant)
	if got := wantServersFiles(t, db, s); strings.Contains(got.Definitions, "shop") || !strings.Contains(got.Advice, "GRANT SELECT") {
		t.Errorf("with no SELECT: advice %q, definitions %.200q", got.Advice, got.Definitions)
	}
	db.Exec(t, "GRANT SELECT ON shop.* TO "+account)
	if got := wantServersFiles(t, db, s); !strings.Contains(got.Definitions, "CREATE TABLE `t`") {
		t.Errorf("with SELECT: definitions %.200q", got.Definitions)
	}
	db.Exec(t, "ALTER USER "+account+" IDENTIFIED BY 'changed'")
	_, err = s.Fetch(t.Context(), Window{})
	wantError(t, err, "ERROR 1045")
}

func logOfAnotherGTIDModeIsNamed(t *testing.T, db *mysqltest.Server) {
	if db.Version != mysqltest.MySQL84 {
		t.Skip("this starts from MySQL 8's gtid_mode")
	}
	db.Exec(t, "SET GLOBAL gtid_mode = OFF_PERMISSIVE", "SET GLOBAL gtid_mode = ON_PERMISSIVE", insert(1))
	s := open(t, addressOf(db), t.TempDir())
	wantServersFiles(t, db, s)
	db.Exec(t, "SET GLOBAL gtid_mode = OFF_PERMISSIVE", "SET GLOBAL gtid_mode = OFF", insert(1))
	// The cache is empty, since the server may still vouch for a copy, depending on the second in which that was made.
	_, err := open(t, addressOf(db), t.TempDir()).Fetch(t.Context(), Window{})
	wantError(t, err, "binlog.000003", "gtid_mode", "--from")
	if got := names(fetch(t, s, Window{FromFile: "binlog.000004"})); got != "4 5" {
		t.Errorf("got logs %s", got)
	}
}

func tlsModes(t *testing.T, db *mysqltest.Server) {
	try := func(user string, options Options) error {
		options.NoDefaults = true
		login, err := Resolve("mysql://"+user+"@"+addressOf(db), options)
		if err != nil {
			return err
		}
		login.Password = ""
		s, err := Open(t.Context(), login, newCache(t, t.TempDir()))
		if err == nil {
			wantServersFiles(t, db, s)
		}
		return err
	}
	db.Exec(t, insert(300_000))
	if err := try("root", Options{}); err != nil {
		t.Fatal(err)
	}
	if db.Version == mysqltest.MySQL57 || db.Version == mysqltest.MariaDB {
		if db.Rows(t, "SELECT @@have_ssl")[0][0] != "YES" {
			wantError(t, try("root", Options{SSLMode: "REQUIRED"}), "offers no TLS")
		}
		return
	}
	db.Exec(t, "CREATE USER certified REQUIRE X509", "GRANT REPLICATION SLAVE, REPLICATION CLIENT ON *.* TO certified")
	defer db.Exec(t, "DROP USER certified")
	pem := func(name string) string { return filepath.Join(db.DataDir, name+".pem") }
	if err := try("certified", Options{SSLCA: pem("ca"), SSLCert: pem("client-cert"), SSLKey: pem("client-key")}); err != nil {
		t.Error(err)
	}
	wantError(t, try("certified", Options{SSLMode: "required"}), "ERROR 1045")
	wantError(t, try("root", Options{SSLCA: pem("client-cert")}), "not trusted")
	// The certificate that a server makes for itself names no host.
	wantError(t, try("root", Options{SSLCA: pem("ca"), SSLMode: "VERIFY_IDENTITY"}), "not trusted")
}

func crashUnderLoad(t *testing.T, db *mysqltest.Server) {
	s := open(t, addressOf(db), t.TempDir())
	s.firstPause = time.Millisecond
	db.Exec(t, "SET GLOBAL max_binlog_size = 200000")
	writing := make(chan struct{})
	go func() {
		defer close(writing)
		for {
			if _, err := db.DB.Exec(insert(1000)); err != nil {
				return
			}
		}
	}()
	var taken []Log
	for killed := false; ; {
		snapshot, err := s.Fetch(t.Context(), Window{})
		if err != nil && !killed {
			t.Error(err)
			db.Kill()
		}
		if err != nil {
			break
		}
		taken = append(taken, snapshot.Logs[len(snapshot.Logs)-1])
		if len(snapshot.Logs) > 4 && !killed {
			killed = true
			kill := time.AfterFunc(3*time.Millisecond, db.Kill)
			defer kill.Stop()
		}
	}
	<-writing
	db.Kill()
	if err := db.Restart(); err != nil {
		t.Fatal(err)
	}
	db.Exec(t, insert(1))
	wantServersFiles(t, db, s)
	for _, log := range taken {
		const past = 4 + event.HeaderSize // The in-use flag has changed since.
		if !bytes.HasPrefix(readFile(t, filepath.Join(db.LogDir, log.Name))[past:], readFile(t, log.Path)[past:log.Info.Size()]) {
			t.Fatalf("%s at %d bytes was not the start of the server's file", log.Name, log.Info.Size())
		}
	}
}

func logCutByCrash(t *testing.T, db *mysqltest.Server) {
	// Of MyISAM, so that the storage engine does not miss the lost transaction.
	db.Exec(t, "CREATE TABLE shop.plain (v BLOB) ENGINE = MyISAM", insert(1), "INSERT INTO shop.plain VALUES (REPEAT('y', 5000))")
	s := open(t, addressOf(db), t.TempDir())
	whole := wantServersFiles(t, db, s).Logs[0]
	db.Kill()
	path := filepath.Join(db.LogDir, whole.Name)
	if err := errors.Join(os.Truncate(path, whole.Info.Size()-1000), db.Restart()); err != nil {
		t.Fatal(err)
	}
	if db.Version != mysqltest.MariaDB {
		wantServersFiles(t, db, s)
		return
	}
	// MariaDB leaves the torn event in the file, and cannot send it.
	for range 2 {
		snapshot := fetch(t, s, Window{})
		got := readFile(t, snapshot.Logs[0].Path)
		if names(snapshot) != "1 2" || len(got) < 500 || !bytes.HasPrefix(readFile(t, path)[23:], got[23:]) || !strings.Contains(fmt.Sprint(snapshot.Warnings), "cut short") {
			t.Fatalf("logs %s, %d bytes, warnings %q", names(snapshot), len(got), snapshot.Warnings)
		}
	}
}

func TestAnotherServerAtTheSameAddressHasItsOwnCopies(t *testing.T) {
	t.Parallel()
	one, other := mysqltest.Start(t, mysqltest.MariaDB), mysqltest.Start(t, mysqltest.MariaDB)
	for name, db := range map[string]*mysqltest.Server{"aaa": one, "bbb": other} {
		// Apart from the first statement, the two logs are the same.
		db.Exec(t, "SET timestamp = 1700000000", "SET pseudo_thread_id = 7", "RESET MASTER", "CREATE DATABASE "+name, "CREATE DATABASE same")
	}
	p := newProxy(t, one)
	s := open(t, p.address, t.TempDir())
	wantServersFiles(t, one, s)
	p.target.Store(int64(other.Port))
	if got := wantServersFiles(t, other, s).Definitions; !strings.Contains(got, "bbb") || strings.Contains(got, "aaa") {
		t.Errorf("got definitions %.200q", got)
	}
}
