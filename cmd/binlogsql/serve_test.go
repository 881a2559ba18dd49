//go:build unix

package main

import (
	"bufio"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"database/sql"
	"encoding/pem"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	_ "github.com/go-sql-driver/mysql"

	"github.com/binlogsql/binlogsql/internal/mysqltest"
)

// startServer returns what the server printed on starting, and its port.
func startServer(t *testing.T, password string, args ...string) (cmd *exec.Cmd, printed, port string) {
	t.Helper()
	cmd = program(t, append([]string{"serve", "--listen", "127.0.0.1:0", employees}, args...)...)
	cmd.Env = append(cmd.Env, passwordVariable+"="+password)
	stderr, _ := cmd.StderrPipe()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = cmd.Wait() })
	for lines := bufio.NewScanner(stderr); lines.Scan(); {
		printed += lines.Text() + "\n"
		if found := regexp.MustCompile(`-P (\d+)`).FindStringSubmatch(printed); found != nil {
			return cmd, printed, found[1]
		}
	}
	t.Fatal(printed)
	return
}

func ping(t *testing.T, login, port, options string) error {
	db, err := sql.Open("mysql", login+"@tcp(127.0.0.1:"+port+")/binlog?"+options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { db.Close() })
	return db.Ping()
}

func TestServerPrintsARandomPasswordAndEndsOnSIGTERM(t *testing.T) {
	cmd, printed, port := startServer(t, "")
	password := regexp.MustCompile(`Password: (\w{20,})`).FindStringSubmatch(printed)
	if password == nil {
		t.Fatal(printed)
	}
	if ping(t, "binlog", port, "") == nil {
		t.Error("logged in without the password")
	}
	if err := ping(t, "binlog:"+password[1], port, ""); err != nil {
		t.Error(err)
	}
	_ = cmd.Process.Signal(syscall.SIGTERM) // With the client still connected.
	if status := statusSoon(t, cmd); status != 0 {
		t.Errorf("status %d", status)
	}
}

func TestServerTakesItsLoginAndCertificate(t *testing.T) {
	key, _ := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	template := &x509.Certificate{NotAfter: time.Now().Add(time.Hour)}
	certificate, _ := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	private, _ := x509.MarshalPKCS8PrivateKey(key)
	path := filepath.Join(t.TempDir(), "both.pem")
	both := append(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate}),
		pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private})...)
	if err := os.WriteFile(path, both, 0o600); err != nil {
		t.Fatal(err)
	}
	_, printed, port := startServer(t, "hunter2", "--user", "audit", "--tls-cert", path, "--tls-key", path)
	if err := ping(t, "audit:hunter2", port, "tls=skip-verify"); err != nil || strings.Contains(printed, "hunter2") {
		t.Errorf("%v, after %q", err, printed)
	}
}

func TestServerBeyondLoopbackNeedsTLS(t *testing.T) {
	s := serveCommand{listen: ":3307"}
	s.options.Password, s.options.MaxConnections = "secret", 1
	if _, err := s.check(); err == nil || !strings.Contains(err.Error(), "--tls-cert") {
		t.Errorf("got %v", err)
	}
}

func TestFormatsMatchTheMySQLClient(t *testing.T) {
	mysqltest.Require(t, "mysql 8.4", mysqltest.MySQL84.Installed())
	_, _, port := startServer(t, "secret")
	// The client's tables make room for bytes, not letters, and for more hex than there is.
	const (
		plain = `SELECT position, type, source_partition AS s, size / 3 AS part, row_before, timestamp, '日本語' AS wide_letters, '' AS e FROM changes;
			SELECT type FROM changes WHERE position = 0; SELECT NULL AS n;`
		binary  = `SELECT X'00FF0A' AS b;`
		escaped = `SELECT 'a\tb\nc\\d\0e\rf\Z' AS text, JSON_OBJECT('k', '"\n') AS j;`
	)
	for format, c := range map[string]struct{ flags, sql string }{
		"tsv":      {"--batch", plain + binary + escaped},
		"table":    {"--table", plain},
		"vertical": {"--vertical --binary-as-hex", plain + binary},
	} {
		client := exec.Command(mysqltest.MySQL84.Program("mysql"), append(strings.Fields(
			"--no-defaults -h 127.0.0.1 -u binlog --default-character-set=utf8mb4 -P "+port+" "+c.flags), "-e", c.sql, "binlog")...)
		client.Env = append(os.Environ(), "MYSQL_PWD=secret")
		want := finish(t, client)
		if got := finish(t, program(t, "query", "--format", format, "-e", c.sql, employees)); got != want || want.status != 0 {
			t.Errorf("%s:\n%s%s\nbut the client printed\n%s%s", format, got.stdout, got.stderr, want.stdout, want.stderr)
		}
	}
}
