package remote

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/binlogsql/binlogsql/decoder/event"
	"github.com/binlogsql/binlogsql/internal/mysqltest"
)

func TestEncryptedLogsAreReadableOnlyInThisProcess(t *testing.T) {
	keys := t.TempDir()
	if err := os.WriteFile(filepath.Join(keys, "keys"), []byte("1;"+strings.Repeat("ab", 32)+"\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	for version, options := range map[mysqltest.Version][]string{
		mysqltest.MySQL80: {"--early-plugin-load=keyring_file.so", "--keyring-file-data=" + filepath.Join(keys, "keyring"), "--binlog-encryption=ON"},
		mysqltest.MariaDB: {"--plugin-load-add=file_key_management", "--file-key-management-filename=" + filepath.Join(keys, "keys"), "--encrypt-binlog=ON"},
	} {
		t.Run(string(version), func(t *testing.T) {
			t.Parallel()
			db := mysqltest.Start(t, version, options...)
			db.Exec(t, "CREATE DATABASE shop", "CREATE TABLE shop.t (plain_column TEXT)", "SET timestamp = 1700000000")
			dir := t.TempDir()
			s := open(t, addressOf(db), dir)
			for i := range 4 {
				if i%2 == 0 {
					db.Exec(t, "FLUSH BINARY LOGS")
				}
				text := fmt.Sprint("plain text ", i)
				db.Exec(t, "INSERT INTO shop.t VALUES ('"+text+"')")
				snapshot := fetch(t, s, Window{})
				last := snapshot.Logs[len(snapshot.Logs)-1]
				if bytes.Contains(readFile(t, filepath.Join(db.LogDir, last.Name)), []byte(text)) {
					t.Fatal("the server's log is not encrypted")
				}
				if !bytes.Contains(unseal(t, snapshot, last), []byte(text)) || len(snapshot.Warnings) > 0 || !strings.Contains(snapshot.Definitions, "plain_column") {
					t.Fatalf("the copy lacks %q, or the definitions the table; warnings %q", text, snapshot.Warnings)
				}
				for _, log := range snapshot.Logs {
					if err := verifyEvents(unseal(t, snapshot, log)); err != nil {
						t.Fatalf("%s: %v", log.Name, err)
					}
				}
				wantNoFileHolds(t, dir, "plain")
			}
			before := fetch(t, s, Window{}).Logs
			purgeFirstLog(t, db)
			fetch(t, s, Window{})
			wantGone(t, before[0].Path)
			s.store.cache.Close()
			wantGone(t, before[1].Path)

			// Encrypted logs stay so after the setting is turned off.
			if version == mysqltest.MySQL80 {
				db.Exec(t, "SET GLOBAL binlog_encryption = OFF", "PURGE BINARY LOGS TO 'binlog.000003'")
				fetch(t, open(t, addressOf(db), dir), Window{})
				wantNoFileHolds(t, dir, "plain")

				db.Exec(t, "RESET MASTER")
				s = open(t, addressOf(db), dir)
				plain := fetch(t, s, Window{})
				db.Exec(t, "SET GLOBAL binlog_encryption = ON", "INSERT INTO shop.t VALUES ('plain text')")
				if sealed := fetch(t, s, Window{}); plain.Seal != nil || !bytes.Contains(unseal(t, sealed, sealed.Logs[1]), []byte("plain text")) {
					t.Error("turning encryption on was not followed")
				}
				wantNoFileHolds(t, dir, "plain")
			}
		})
	}
}

func unseal(t *testing.T, snapshot Snapshot, log Log) []byte {
	t.Helper()
	file, err := snapshot.Seal.OpenFile(log.Path, os.O_RDONLY)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	data := make([]byte, log.Info.Size())
	if _, err := file.ReadAt(data, 0); err != nil {
		t.Fatal(err)
	}
	return data
}

func wantNoFileHolds(t *testing.T, cacheDir, text string) {
	t.Helper()
	entries, err := filepath.Glob(filepath.Join(cacheDir, "*", "entries", "*"))
	if err != nil || len(entries) == 0 {
		t.Fatalf("the cache has no entries: %v", err)
	}
	for _, path := range entries {
		if bytes.Contains(readFile(t, path), []byte(text)) {
			t.Fatalf("%s holds %q", path, text)
		}
	}
}

func verifyEvents(log []byte) error {
	head, err := event.ReadHead(bytes.NewReader(log), int64(len(log)))
	if err != nil {
		return err
	}
	var r event.Reader
	for r.Reset(bytes.NewReader(log), event.FirstOffset, int64(len(log)), head.Format); r.Next(); {
		if r.Type == event.StartEncryption && !r.Ignorable() {
			return errors.New("the copy claims to be encrypted")
		}
	}
	return r.Err()
}
