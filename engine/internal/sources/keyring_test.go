package sources

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/binlogsql/binlogsql/engine"
	"github.com/binlogsql/binlogsql/internal/enginetest"
	"github.com/binlogsql/binlogsql/internal/mysqltest"
)

func mariaDBWithKey(options ...string) func(*testing.T, string) *mysqltest.Server {
	return func(t *testing.T, keys string) *mysqltest.Server {
		writeFile(t, keys, []byte("# the keys\n1;"+strings.Repeat("ab", 32)+"\n2;"+strings.Repeat("cd", 16)+"\n"))
		return mysqltest.Start(t, mysqltest.MariaDB, append(options, "--binlog-format=ROW", "--max-allowed-packet=64M",
			"--plugin-load-add=file_key_management", "--file-key-management-filename="+keys, "--encrypt-binlog=ON")...)
	}
}

// encryptingServers each keep their keys in the given file.
var encryptingServers = map[string]func(t *testing.T, keys string) *mysqltest.Server{
	"keyring_file": func(t *testing.T, keys string) *mysqltest.Server {
		return mysqltest.Start(t, mysqltest.MySQL80, "--early-plugin-load=keyring_file.so", "--keyring-file-data="+keys, "--binlog-encryption=ON")
	},
	"component_keyring_file": func(t *testing.T, keys string) *mysqltest.Server {
		mysqltest.Require(t, "server "+string(mysqltest.MySQL96), mysqltest.MySQL96.Installed())
		s, err := mysqltest.LaunchWithKeyring(t.TempDir(), mysqltest.MySQL96, keys, "--binlog-encryption=ON")
		must(t, err)
		t.Cleanup(s.Kill)
		return s
	},
	"MariaDB, CBC":               mariaDBWithKey(),
	"MariaDB, CTR, no checksums": mariaDBWithKey("--file-key-management-encryption-algorithm=AES_CTR", "--binlog-checksum=NONE"),
}

func TestEncryptedLogs(t *testing.T) {
	const query = "SELECT new_id, LENGTH(new_secret_column), CRC32(new_secret_column) FROM d.t ORDER BY 1"
	for name, start := range encryptingServers {
		t.Run(name, func(t *testing.T) {
			keys := filepath.Join(t.TempDir(), "keys")
			db := start(t, keys)
			db.Exec(t, "CREATE DATABASE d", "CREATE TABLE d.t (id INT AUTO_INCREMENT PRIMARY KEY, secret_column LONGTEXT)")
			// Events of each length within a block of the cipher, and some that are longer than any buffer.
			for i := range 120 {
				db.Exec(t, fmt.Sprintf("INSERT INTO d.t (secret_column) VALUES (CONCAT('plain text', REPEAT('x', %d)))", i+i%7/6*90_000+i/119*5_000_000))
				if i == 60 {
					db.Exec(t, "FLUSH BINARY LOGS")
				}
			}
			want := enginetest.Text(db.Rows(t, strings.ReplaceAll(query, "new_", "")))
			first := readFile(t, filepath.Join(db.LogDir, "binlog.000001"))
			if bytes.Contains(first, []byte("plain text")) {
				t.Fatal("the server's log is not encrypted")
			}
			withKeys := func(keys string) engine.Options {
				return engine.Options{Source: engine.SourceOptions{Keyring: keys, CacheDir: t.TempDir()}}
			}
			var packed bytes.Buffer
			w := gzip.NewWriter(&packed)
			_, _ = w.Write(first)
			must(t, w.Close())
			archived := filepath.Dir(writeFile(t, filepath.Join(t.TempDir(), "binlog.000001.gz"), packed.Bytes()))
			writeFile(t, filepath.Join(archived, "binlog.000002"), readFile(t, filepath.Join(db.LogDir, "binlog.000002")))
			for _, source := range []string{db.LogDir, archived, address(db)} {
				options := withKeys(keys)
				e := open(t, options, source)
				if got := answer(t, e, query); got != want {
					t.Errorf("%s: got %.200s", source, got)
				}
				wantNoFileHolds(t, options.Source.CacheDir, "plain text")
				must(t, e.Close())
				wantNoFileHolds(t, options.Source.CacheDir, "secret_column")
			}
			var events [][]string
			for _, row := range db.Rows(t, "SHOW BINLOG EVENTS IN 'binlog.000001'") {
				events = append(events, row[1:2])
			}
			enginetest.Expect(t, open(t, withKeys(keys), db.LogDir), "SELECT position FROM events WHERE file = 'binlog.000001'", enginetest.Text(events))

			t.Run("a missing or wrong key is named", func(t *testing.T) {
				try := func(keys string) error {
					_, err := enginetest.Try(t.Context(), open(t, withKeys(keys), db.LogDir), "SELECT COUNT(*) FROM changes")
					return err
				}
				wantError(t, try(""), "encrypted", "--keyring")
				wantError(t, try(writeFile(t, keys+".other", []byte("7;"+strings.Repeat("ab", 32)))), "binlog.000001", "the key is missing")
				wrong := []byte("1;" + strings.Repeat("ba", 32))
				if db.Version != mysqltest.MariaDB {
					id := first[7 : 7+first[6]]
					wrong = fmt.Appendf(nil, `{"version": "1.0", "elements": [{"user": "", "data_id": %q, "data": %q}]}`, id, strings.Repeat("ba", 32))
				}
				wantError(t, try(writeFile(t, keys+".wrong", wrong)), "binlog.000001", "the key is wrong")
			})
			t.Run("a cut anywhere gives the whole transactions before it", func(t *testing.T) {
				ends := answer(t, open(t, withKeys(keys), db.LogDir), "SELECT position FROM events WHERE type = 'Xid' LIMIT 2")
				var firstCommit, secondCommit int
				_, err := fmt.Sscan(ends, &firstCommit, &secondCommit)
				must(t, err)
				header := map[bool]int{true: 512}[db.Version != mysqltest.MariaDB]
				for size := firstCommit + 31; size < secondCommit+20; size += 3 {
					cut := writeFile(t, filepath.Join(t.TempDir(), "binlog.000001"), first[:header+size])
					if got := enginetest.Query(t, open(t, withKeys(keys), cut), "SELECT new_id FROM d.t"); enginetest.Text(got.Rows) != "1" || len(got.Warnings) != 1 {
						t.Fatalf("cut at %d: %v", size, got)
					}
				}
			})
			t.Run("a follower reads on, also under a new master key", func(t *testing.T) {
				f := follow(t, open(t, withKeys(keys), db.LogDir), "SELECT new_id FROM d.t WHERE new_id > 119", "")
				f.expect(t, "120")
				db.Exec(t, "INSERT INTO d.t VALUES (121, '')")
				f.expect(t, "120", "121")
				if db.Version != mysqltest.MariaDB {
					db.Exec(t, "ALTER INSTANCE ROTATE BINLOG MASTER KEY")
				}
				db.Exec(t, "FLUSH BINARY LOGS", "INSERT INTO d.t VALUES (122, '')")
				f.expect(t, "120", "121", "122")
			})
		})
	}
}

func TestWhatIsNoKeyFileIsRefusedWithoutBeingQuoted(t *testing.T) {
	for text, want := range map[string]string{
		"": "holds no keys", "1;5ec2e7": "line 1", `{"elements": [{"data": "5ec2e7x"}]}`: "damaged", `{"path": "/keys"}`: "the keys are in /keys",
		"Keyring file version:2.0 5ec2e7": "damaged", "Salted__5ec2e7": "openssl",
	} {
		keys := writeFile(t, filepath.Join(t.TempDir(), "keys"), []byte(text))
		_, err := engine.Open(t.Context(), engine.Options{Sources: []string{os.DevNull}, Source: engine.SourceOptions{Keyring: keys}})
		if wantError(t, err, "--keyring", want); strings.Contains(err.Error(), "5ec2e7") {
			t.Error(err)
		}
	}
}

func TestEncryptionThatIsTurnedOnIsFollowed(t *testing.T) {
	db := mysqltest.Start(t, mysqltest.MySQL80, "--early-plugin-load=keyring_file.so", "--keyring-file-data="+filepath.Join(t.TempDir(), "keys"))
	db.Exec(t, "CREATE DATABASE d", "CREATE TABLE d.t (v TEXT)", "INSERT INTO d.t VALUES ('open')")
	options := engine.Options{Source: engine.SourceOptions{CacheDir: t.TempDir()}}
	e := open(t, options, address(db))
	enginetest.Expect(t, e, "SELECT new_v FROM d.t", "open")
	db.Exec(t, "SET GLOBAL binlog_encryption = ON", "INSERT INTO d.t VALUES ('plain text')", "SET GLOBAL binlog_encryption = OFF")
	for _, e := range []*engine.Engine{e, open(t, options, address(db))} {
		enginetest.Expect(t, e, "SELECT new_v FROM d.t", "open\nplain text")
		wantNoFileHolds(t, options.Source.CacheDir, "plain text")
	}
}
