package wire_test

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/binlogsql/binlogsql/engine"
	"github.com/binlogsql/binlogsql/internal/mysqltest"
)

const (
	// Debian's packages install for this Python, and put the driver here.
	python     = "/usr/bin/python3"
	jdbcDriver = "/usr/share/java/mariadb-java-client.jar"
)

func installed(program string) bool {
	_, err := exec.LookPath(program)
	return err == nil
}

// expectOutput runs a client with the password in MYSQL_PWD and an empty home.
func expectOutput(t *testing.T, want, program string, args ...string) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Env = []string{"MYSQL_PWD=" + password, "HOME=" + t.TempDir(), "PATH=" + os.Getenv("PATH"), "LANG=C.UTF-8"}
	var complaints bytes.Buffer
	cmd.Stderr = &complaints
	if got, err := cmd.Output(); err != nil || string(got) != want {
		t.Errorf("%s: %v\n%s\ngot:\n%s\nwant:\n%s", filepath.Base(program), err, &complaints, got, want)
	}
}

func TestCommandLineClientsWorkWithTheirDefaults(t *testing.T) {
	const (
		query = "SELECT type, partition_id, row_after->>'$.store_id' AS store, 'é' AS e FROM changes WHERE source_partition IS NOT NULL"
		want  = "type\tpartition_id\tstore\te\nUPDATE\t1\t8\té\n"
	)
	serverTLS, _ := certificates()
	plain, secure := serve(t, employees, engine.ServeOptions{}), serve(t, employees, engine.ServeOptions{TLS: serverTLS})
	for name, program := range map[string]string{
		"mysql 8.4": mysqltest.MySQL84.Program("mysql"), "mysql 9.6": mysqltest.MySQL96.Program("mysql"), "mariadb": "mariadb",
	} {
		t.Run(name, func(t *testing.T) {
			mysqltest.Require(t, name, installed(program))
			for _, s := range []served{plain, secure} {
				expectOutput(t, want, program, "-h127.0.0.1", "-P"+s.port, "-ubinlog", "-e", "use hr; use binlog; "+query)
			}
		})
	}
	t.Run("mycli", func(t *testing.T) {
		mysqltest.Require(t, "mycli", installed("mycli"))
		expectOutput(t, want, "mycli", "-h127.0.0.1", "-P"+plain.port, "-ubinlog", "-e", query)
	})
}

// Such a client is asked to switch methods, with a new challenge.
func TestAClientThatBeginsWithAnotherMethodLogsIn(t *testing.T) {
	mysql := mysqltest.MySQL84.Program("mysql")
	mysqltest.Require(t, "mysql 8.4", installed(mysql))
	serverTLS, _ := certificates()
	s := serve(t, employees, engine.ServeOptions{TLS: serverTLS})
	for _, mode := range []string{"DISABLED", "REQUIRED"} {
		args := []string{"--no-defaults", "-h127.0.0.1", "-P" + s.port, "-ubinlog", "--default-auth=mysql_native_password", "--ssl-mode=" + mode, "-Ne", "SELECT 1"}
		expectOutput(t, "1\n", mysql, args...)
		for _, wrong := range []string{"-pwrong", "-uroot"} {
			said, _ := exec.CommandContext(t.Context(), mysql, slices.Concat(args, []string{"-p" + password, wrong})...).CombinedOutput()
			if !bytes.Contains(said, []byte("Access denied")) {
				t.Errorf("TLS %s, %s: %s", mode, wrong, said)
			}
		}
	}
}

func TestSQLAlchemyReflectsAndPandasReads(t *testing.T) {
	t.Parallel()
	const findModules = "import importlib.util as u; exit(not all(map(u.find_spec, ['pymysql', 'sqlalchemy', 'pandas'])))"
	mysqltest.Require(t, "PyMySQL with SQLAlchemy and pandas", !testing.Short() && exec.Command(python, "-c", findModules).Run() == nil)
	expectOutput(t, `schemas True ['employees'] []
types BIGINT TIMESTAMP JSON
uncommented []
image {'id': 4, 'store_id': 8}
frame [2, 7, 12, 8] i i M
table 4
`, python, "-W", "error::RuntimeWarning", "testdata/client.py", serve(t, employees, engine.ServeOptions{}).port)
}

func TestJDBCBrowsesAndQueries(t *testing.T) {
	t.Parallel()
	_, err := os.Stat(jdbcDriver)
	mysqltest.Require(t, "a JDK with MariaDB Connector/J", err == nil && installed("javac"))
	expectOutput(t, `catalogs [binlog, hr, information_schema]
tables [employees]
position BIGINT true
commit_time TIMESTAMP true
new_id INTEGER true
----------- true true true
query 8 1.50 false
query 8 1.50 false
`, "java", "-XX:TieredStopAtLevel=1", "-cp", jdbcDriver, "testdata/Browse.java", serve(t, employees, engine.ServeOptions{}).port)
}
