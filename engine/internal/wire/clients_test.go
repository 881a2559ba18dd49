package wire_test

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/binlogsql/binlogsql/engine"
	"github.com/binlogsql/binlogsql/internal/mysqltest"
)

const (
	// Debian's packages install for this Python, and put the drivers here.
	python      = "/usr/bin/python3"
	nodeModules = "/usr/share/nodejs"
	jdbcDriver  = "/usr/share/java/mariadb-java-client.jar"
)

func installed(program string) bool {
	_, err := exec.LookPath(program)
	return err == nil
}

// output runs a client with the password in MYSQL_PWD and an empty home.
func output(t *testing.T, program string, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Env = []string{"MYSQL_PWD=" + password, "HOME=" + t.TempDir(), "PATH=" + os.Getenv("PATH"), "LANG=C.UTF-8", "NODE_PATH=" + nodeModules}
	var complaints bytes.Buffer
	cmd.Stderr = &complaints
	got, err := cmd.Output()
	if err != nil {
		t.Errorf("%s %v: %v\n%s%s", filepath.Base(program), args, err, got, &complaints)
	}
	return string(got)
}

func expectOutput(t *testing.T, want, program string, args ...string) {
	t.Helper()
	if got := output(t, program, args...); got != want {
		t.Errorf("%s:\ngot:\n%s\nwant:\n%s", filepath.Base(program), got, want)
	}
}

// compareScript runs a script with the port of either server as its last argument. It needs a file that matches a pattern.
func (p pair) compareScript(t *testing.T, needs, program string, args ...string) {
	t.Parallel()
	found, _ := filepath.Glob(needs)
	mysqltest.Require(t, needs, len(found) > 0 && installed(program))
	want := strings.Split(output(t, program, append(args, p.mysql)...), "\n")
	got := strings.Split(output(t, program, append(args, p.ours)...), "\n")
	for i := range min(len(got), len(want)) {
		if got[i] != want[i] {
			t.Errorf("line %d:\ngot  %s\nwant %s", i+1, got[i], want[i])
		}
	}
	if len(got) != len(want) || len(want) < 5 {
		t.Errorf("got %d lines, and MySQL gave %d", len(got), len(want))
	}
}

func (p pair) testDrivers(t *testing.T) {
	t.Run("PHP", func(t *testing.T) { p.compareScript(t, "/usr/lib/php/*/pdo_mysql.so", "php", "testdata/client.php") })
	t.Run("Node.js", func(t *testing.T) {
		pair{mysql: p.mysql, ours: p.oursNative}.compareScript(t, nodeModules+"/mysql", "node", "testdata/client.js")
	})
	for _, driver := range []string{"mysql", "MariaDB"} {
		t.Run("Perl "+driver, func(t *testing.T) {
			p.compareScript(t, "/usr/lib/*/perl5/*/DBD/"+driver+".pm", "/usr/bin/perl", "testdata/client.pl", driver)
		})
	}
	const pyodbc = "/usr/lib/python3/dist-packages/pyodbc.*"
	for _, driver := range [][3]string{{"ANSI", "libmyodbc9a.so", "cp1252"}, {"Unicode", "libmyodbc9w.so", "utf-16le"}} {
		t.Run("MySQL ODBC "+driver[0], func(t *testing.T) {
			// The driver needs newer libraries than those that Debian's Python would load.
			lib := filepath.Join(mysqltest.Tool(t, "odbc", "myodbc-installer"), "../../lib")
			p.compareScript(t, pyodbc, "env", "LD_LIBRARY_PATH="+lib, python, "testdata/odbc.py", filepath.Join(lib, driver[1]), driver[2])
		})
	}
	t.Run("MariaDB ODBC", func(t *testing.T) {
		library, _ := filepath.Glob("/usr/lib/*/odbc/libmaodbc.so")
		mysqltest.Require(t, "MariaDB's ODBC driver", len(library) > 0)
		p.compareScript(t, pyodbc, python, "testdata/odbc.py", library[0], "utf-16le")
	})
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
				expectOutput(t, want, program, "--no-defaults", "-h127.0.0.1", "-P"+s.port, "-ubinlog", "-e", "use hr; use binlog; "+query)
			}
		})
	}
	t.Run("mycli", func(t *testing.T) {
		mysqltest.Require(t, "mycli", installed("mycli"))
		expectOutput(t, want, "mycli", "--defaults-file", os.DevNull, "-h127.0.0.1", "-P"+plain.port, "-ubinlog", "-e", query)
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
