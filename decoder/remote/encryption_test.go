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
	"github.com/binlogsql/binlogsql/decoder/mysqltest"
)

func TestEncryptedLogsArriveReadable(t *testing.T) {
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
			db.Exec(t, "CREATE DATABASE shop", "CREATE TABLE shop.t (v TEXT)", "SET timestamp = 1700000000")
			s := open(t, addressOf(db), t.TempDir())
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
				if !bytes.Contains(readFile(t, last.Path), []byte(text)) || len(snapshot.Warnings) > 0 {
					t.Fatalf("the copy lacks %q; warnings %q", text, snapshot.Warnings)
				}
				for _, log := range snapshot.Logs {
					if err := verifyEvents(readFile(t, log.Path)); err != nil {
						t.Fatalf("%s: %v", log.Name, err)
					}
				}
			}
		})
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
