//go:build unix

package sources

import (
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/binlogsql/binlogsql/engine"
	"github.com/binlogsql/binlogsql/internal/enginetest"
	"github.com/binlogsql/binlogsql/internal/mysqltest"
)

func TestSocketsAndLoginPaths(t *testing.T) {
	own, err := user.Current()
	must(t, err)
	t.Setenv("MYSQL_PWD", "")
	mysqltest.Require(t, "mysql_config_editor", mysqltest.MySQL84.Installed())
	for version, plugin := range map[mysqltest.Version]string{mysqltest.MySQL80: "WITH auth_socket", mysqltest.MariaDB: "VIA unix_socket"} {
		t.Run(string(version), func(t *testing.T) {
			db := mysqltest.Start(t, version, "--binlog-format=ROW", "--loose-plugin-load-add=auth_socket.so")
			// A socket's path is limited to about 100 bytes.
			short, err := os.MkdirTemp("", "")
			must(t, err)
			defer os.RemoveAll(short)
			socket := filepath.Join(short, "s")
			must(t, os.Symlink(filepath.Join(db.DataDir, "mysql.sock"), socket))
			db.Exec(t, "CREATE DATABASE d", "CREATE TABLE d.t (id INT)", "INSERT INTO d.t VALUES (7)",
				"CREATE USER bo@localhost IDENTIFIED BY 'a #secret'", "GRANT ALL ON *.* TO bo@localhost",
				fmt.Sprintf("CREATE USER IF NOT EXISTS '%s'@localhost", own.Username), fmt.Sprintf("GRANT ALL ON *.* TO '%s'@localhost", own.Username),
				fmt.Sprintf("ALTER USER '%s'@localhost IDENTIFIED %s", own.Username, plugin))
			count := func(remote engine.RemoteOptions, server string) {
				t.Helper()
				options := engine.Options{Source: engine.SourceOptions{Remote: remote}, Attach: []string{"live=" + server + "/d"}}
				enginetest.Expect(t, open(t, options, server), "SELECT id FROM d.t JOIN live.t l ON l.id = new_id", "7")
			}
			count(engine.RemoteOptions{Socket: socket}, "mysql://"+own.Username+"@localhost")
			count(engine.RemoteOptions{Socket: socket}, "mysql://")

			t.Setenv("MYSQL_TEST_LOGIN_FILE", filepath.Join(t.TempDir(), "login.cnf"))
			for name, where := range map[string][]string{"near": {"--socket=" + socket}, "far": {"--host=127.0.0.1", fmt.Sprint("--port=", db.Port)}} {
				editor := exec.Command(mysqltest.MySQL84.Program("mysql_config_editor"), append([]string{"set", "--login-path=" + name, "--user=bo", "--password"}, where...)...)
				editor.Stdin = strings.NewReader("a #secret\n")
				editor.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // Without a terminal, it reads the password from there.
				if out, err := editor.CombinedOutput(); err != nil {
					t.Fatalf("%v: %s", err, out)
				}
			}
			count(engine.RemoteOptions{LoginPath: "near"}, "mysql://")
			db.Exec(t, "CREATE USER bo@'127.0.0.1' IDENTIFIED BY 'a #secret'", "GRANT ALL ON *.* TO bo@'127.0.0.1'")
			count(engine.RemoteOptions{LoginPath: "far"}, "mysql://")
		})
	}
}
