package remote

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/binlogsql/binlogsql/decoder/event"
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
		{"a log that is replaced after the listing is not read", replacedLogIsNotRead},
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
	db.Exec(t, insert(1<<20), "FLUSH BINARY LOGS", insert(1<<20))
	p, dir := mysqltest.NewProxy(t, db.Port), t.TempDir()
	first := open(t, p.Address, dir)
	wantServersFiles(t, db, first)
	first.Close()
	db.Exec(t, insert(1))
	p.Received.Store(0)
	wantServersFiles(t, db, open(t, p.Address, dir))
	if got := p.Received.Load(); got > 10_000 {
		t.Errorf("one more row cost %d bytes", got)
	}
}

func resetLogsAreNotServedFromTheCache(t *testing.T, db *mysqltest.Server) {
	dir := t.TempDir()
	s := open(t, addressOf(db), dir)
	defer db.Exec(t, "SET timestamp = DEFAULT")
	earlier := "no such row"
	// The logs have the same names and sizes each time, and with a fixed clock the same times.
	for i, clock := range []string{"DEFAULT", "1700000000"} {
		for _, letter := range "abc" {
			db.Exec(t, "SET timestamp = "+clock)
			resetLogs(t, db)
			value := fmt.Sprintf("row %d %c", i, letter)
			db.Exec(t, "INSERT INTO shop.t (v) VALUES ('"+value+"')", "FLUSH BINARY LOGS")
			if letter == 'b' {
				s.Close()
				s = open(t, addressOf(db), dir)
			}
			if wantServersFiles(t, db, s); cacheHolds(t, dir, earlier) || !cacheHolds(t, dir, value) {
				t.Errorf("the cache has %q, or lacks %q", earlier, value)
			}
			earlier = value
		}
	}
}

func replacedLogIsNotRead(t *testing.T, db *mysqltest.Server) {
	db.Exec(t, insert(10_000))
	log := list(t, open(t, addressOf(db), t.TempDir())).Logs[0]
	if _, err := log.Bytes.Start(t.Context(), 200); err != nil {
		t.Fatal(err)
	}
	db.Exec(t, "SET timestamp = 1700000000")
	resetLogs(t, db)
	db.Exec(t, "SET timestamp = DEFAULT", insert(10_000))
	if _, err := readLog(t.Context(), log); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("got %v", err)
	}
}

func damagedCacheIsRefilled(t *testing.T, db *mysqltest.Server) {
	db.Exec(t, insert(3<<20), insert(1000), "FLUSH BINARY LOGS", insert(1000))
	dir := t.TempDir()
	s := open(t, addressOf(db), dir)
	wantServersFiles(t, db, s)
	entries, _ := filepath.Glob(filepath.Join(dir, "*", "entries", "*"))
	for _, path := range entries {
		if err := os.Truncate(path, min(300, int64(len(readFile(t, path))))); err != nil {
			t.Fatal(err)
		}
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
	p := mysqltest.NewProxy(t, db.Port)
	s := open(t, p.Address, t.TempDir())
	p.CutAfter.Store(150_000)
	wantServersFiles(t, db, s)

	db.Exec(t, insert(200_000))
	_, _, err := fetch(t.Context(), s)
	wantError(t, err, "connection was lost")
	p.CutAfter.Store(0)
	wantServersFiles(t, db, s)

	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := s.List(ctx); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v after a cancel", err)
	}
}

func purgedLogsAreReported(t *testing.T, db *mysqltest.Server) {
	db.Exec(t, "INSERT INTO shop.t (v) VALUES ('in the first')", "FLUSH BINARY LOGS", insert(1), "FLUSH BINARY LOGS", insert(1), "FLUSH BINARY LOGS")
	dir := t.TempDir()
	s := open(t, addressOf(db), dir)
	purged := wantServersFiles(t, db, s).Logs[0]
	purgeFirstLog(t, db)
	if wantServersFiles(t, db, s); cacheHolds(t, dir, "in the first") {
		t.Error("the cache still has the purged log")
	}
	if _, err := readLog(t.Context(), purged); !errors.Is(err, fs.ErrNotExist) || !strings.Contains(err.Error(), "purged") {
		t.Errorf("reading it gave %v", err)
	}
	if err := os.Remove(filepath.Join(db.LogDir, "binlog.000003")); err != nil {
		t.Fatal(err)
	}
	snapshot, _, err := fetch(t.Context(), open(t, addressOf(db), t.TempDir()))
	if err != nil || names(snapshot) != "2 4" || !strings.Contains(fmt.Sprint(snapshot.Warnings), "binlog.000003") {
		t.Errorf("with a log deleted: logs %s, warnings %q, %v", names(snapshot), snapshot.Warnings, err)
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
		if got := wantServersFiles(t, db, open(t, addressOf(db), dir)); !strings.Contains(got.Definitions, want) || got.Advice != "" {
			t.Fatalf("advice %q, and no\n%s\nin\n%.1000s", got.Advice, want, got.Definitions)
		}
	}
	check()
	before := reads()
	db.Exec(t, insert(1), "FLUSH BINARY LOGS", insert(1))
	if list(t, open(t, addressOf(db), dir)); reads() != before {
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
	if got := list(t, open(t, addressOf(db), dir)); !strings.Contains(got.Definitions, "my_row_id") {
		t.Errorf("a generated key that the server hides is not in\n%.1000s", got.Definitions)
	}
}

func cacheIsClosedWithoutPrivileges(t *testing.T, db *mysqltest.Server) {
	const account, password = "'reader'@'127.0.0.1'", "s3cret/word"
	const grant = "GRANT REPLICATION SLAVE, REPLICATION CLIENT ON *.* TO " + account
	db.Exec(t, "CREATE USER "+account+" IDENTIFIED BY '"+password+"'", insert(1))
	defer db.Exec(t, "DROP USER "+account)
	dir := t.TempDir()
	wantServersFiles(t, db, open(t, addressOf(db), dir))
	login := Login{User: "reader", Password: "wrong-word", Address: addressOf(db)}
	_, err := Open(t.Context(), login, newCache(t, dir))
	if wantError(t, err, "ERROR 1045", "MYSQL_PWD"); strings.Contains(err.Error(), login.Password) {
		t.Errorf("the password is in %q", err)
	}
	login.Password = password
	_, err = Open(t.Context(), login, newCache(t, dir))
	wantError(t, err, "the REPLICATION CLIENT privilege", grant)

	db.Exec(t, "GRANT REPLICATION CLIENT ON *.* TO "+account)
	wantServersFiles(t, db, open(t, addressOf(db), dir))
	s, err := Open(t.Context(), login, newCache(t, dir))
	if err != nil {
		t.Fatal(err)
	}
	_, _, err = fetch(t.Context(), s)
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
	_, _, err = fetch(t.Context(), s)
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
	for i, log := range list(t, open(t, addressOf(db), t.TempDir())).Logs {
		if _, err := readLog(t.Context(), log); i == 2 {
			wantError(t, err, "gtid_mode", "--from")
		} else if err != nil {
			t.Errorf("%s: %v", log.Name, err)
		}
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
	var killing sync.WaitGroup
	taken := map[string][]byte{}
	for killed := false; ; {
		snapshot, contents, err := fetch(t.Context(), s)
		if err != nil && !killed {
			t.Error(err)
			db.Kill()
		}
		if err != nil {
			break
		}
		taken[snapshot.Logs[len(contents)-1].Name] = contents[len(contents)-1]
		if len(snapshot.Logs) > 4 && !killed {
			killed = true
			killing.Go(func() {
				time.Sleep(3 * time.Millisecond)
				db.Kill()
			})
		}
	}
	<-writing
	killing.Wait()
	db.Kill()
	if err := db.Restart(); err != nil {
		t.Fatal(err)
	}
	db.Exec(t, insert(1))
	wantServersFiles(t, db, s)
	for name, start := range taken {
		const past = 4 + event.HeaderSize // The in-use flag has changed since.
		if !bytes.HasPrefix(readFile(t, filepath.Join(db.LogDir, name))[past:], start[past:]) {
			t.Fatalf("%s at %d bytes was not the start of the server's file", name, len(start))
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
	if err := errors.Join(os.Truncate(path, whole.Bytes.Info().StoredSize-1000), db.Restart()); err != nil {
		t.Fatal(err)
	}
	if db.Version != mysqltest.MariaDB {
		wantServersFiles(t, db, s)
		return
	}
	// MariaDB leaves the torn event in the file, and cannot send it.
	for range 2 {
		snapshot, contents, err := fetch(t.Context(), s)
		if err != nil || names(snapshot) != "1 2" {
			t.Fatalf("logs %s, %v", names(snapshot), err)
		}
		gotEnd, gotErr := endOfEvents(contents[0])
		if wantEnd, wantErr := endOfEvents(readFile(t, path)); gotEnd != wantEnd || !errors.Is(gotErr, event.ErrTorn) || !errors.Is(wantErr, event.ErrTorn) {
			t.Fatalf("it ends at %d with %v, and the file at %d with %v", gotEnd, gotErr, wantEnd, wantErr)
		}
	}
}

func endOfEvents(log []byte) (int64, error) {
	head, err := event.ReadHead(bytes.NewReader(log), int64(len(log)))
	var r event.Reader
	r.Reset(bytes.NewReader(log), event.FirstOffset, int64(len(log)), head.Format)
	for err == nil && r.Next() {
		err = r.Err()
	}
	return r.End, errors.Join(err, r.Err())
}

func TestAnotherServerAtTheSameAddressHasItsOwnCopies(t *testing.T) {
	t.Parallel()
	one, other := mysqltest.Start(t, mysqltest.MariaDB), mysqltest.Start(t, mysqltest.MariaDB)
	for name, db := range map[string]*mysqltest.Server{"aaa": one, "bbb": other} {
		// Apart from the first statement, the two logs are the same.
		db.Exec(t, "SET timestamp = 1700000000", "SET pseudo_thread_id = 7", "RESET MASTER", "CREATE DATABASE "+name, "CREATE DATABASE same")
	}
	p := mysqltest.NewProxy(t, one.Port)
	s := open(t, p.Address, t.TempDir())
	wantServersFiles(t, one, s)
	p.Target.Store(int64(other.Port))
	if got := wantServersFiles(t, other, s).Definitions; !strings.Contains(got, "bbb") || strings.Contains(got, "aaa") {
		t.Errorf("got definitions %.200q", got)
	}
}
