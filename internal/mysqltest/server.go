// Package mysqltest runs throw-away MySQL and MariaDB servers, on loopback, for
// the tests, the benchmark and the recording of example logs.
package mysqltest

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	_ "github.com/go-sql-driver/mysql" // The driver behind Server.DB.
)

// Server is a running server with its stock settings, apart from durability.
// The user root has no password.
type Server struct {
	Version Version
	Port    int
	// LogDir holds the binary logs, binlog.000001 and on, and binlog.index.
	LogDir string
	// DataDir is the server's data directory.
	DataDir string
	// DB has one connection, so session settings last from call to call.
	DB *sql.DB

	dir, program string
	options      []string
	process      *os.Process
	exited       chan struct{}
}

// Launch starts a server that keeps all its files in dir. The options go to mysqld.
func Launch(dir string, version Version, options ...string) (*Server, error) {
	return launch(dir, version, version.Program("mysqld"), options)
}

// LaunchWithKeyring is Launch for a server that keeps its keys in a file of component_keyring_file. MySQL looks for
// the list of components beside its program, and for their settings among the plugins, so both get a folder in dir.
func LaunchWithKeyring(dir string, version Version, keys string, options ...string) (*Server, error) {
	const component = "component_keyring_file"
	bin, plugins, lib := filepath.Join(dir, "bin"), filepath.Join(dir, "plugins"), filepath.Join(version.home(), "lib")
	program, err := os.ReadFile(version.Program("mysqld"))
	err = errors.Join(err, os.Mkdir(bin, 0o700), os.Mkdir(plugins, 0o700), os.Symlink(lib, filepath.Join(dir, "lib")),
		os.WriteFile(filepath.Join(bin, "mysqld"), program, 0o700), //nolint:gosec // It is to be run.
		os.WriteFile(filepath.Join(bin, "mysqld.my"), []byte(`{"components": "file://`+component+`"}`), 0o400),
		os.Symlink(filepath.Join(lib, "plugin", component+".so"), filepath.Join(plugins, component+".so")),
		os.WriteFile(filepath.Join(plugins, component+".cnf"), fmt.Appendf(nil, `{"path": %q, "read_only": false}`, keys), 0o600))
	if err != nil {
		return nil, err
	}
	return launch(dir, version, filepath.Join(bin, "mysqld"), append(options, "--basedir="+version.home(), "--plugin-dir="+plugins))
}

func launch(dir string, version Version, program string, options []string) (*Server, error) {
	s := &Server{
		Version: version, dir: dir, program: program, options: options,
		LogDir: filepath.Join(dir, "logs"), DataDir: filepath.Join(dir, "data"),
	}
	template, err := version.emptyDataDir()
	if err != nil {
		return nil, err
	}
	if err := errors.Join(os.CopyFS(s.DataDir, os.DirFS(template)), os.Mkdir(s.LogDir, 0o700)); err != nil {
		return nil, err
	}
	// The template's identity would make all servers issue the same GTIDs.
	if err := os.RemoveAll(filepath.Join(s.DataDir, "auto.cnf")); err != nil {
		return nil, err
	}
	if s.Port, err = FreePort(); err != nil {
		return nil, err
	}
	if s.DB, err = sql.Open("mysql", s.DSN("")); err != nil {
		return nil, err
	}
	s.DB.SetMaxOpenConns(1)
	return s, s.Restart()
}

// DSN is a go-sql-driver address for more connections.
func (s *Server) DSN(database string) string {
	return fmt.Sprintf("root@tcp(127.0.0.1:%d)/%s?multiStatements=true&maxAllowedPacket=0", s.Port, database)
}

// Restart starts a stopped or killed server again, on the same port and files.
func (s *Server) Restart() error {
	errorLog := filepath.Join(s.dir, "error.log")
	args := []string{
		"--no-defaults", userOption(), "--datadir=" + s.DataDir, "--log-error=" + errorLog, "--tmpdir=" + s.dir,
		// Relative to the data directory: a socket's path is limited to about 100 bytes.
		"--socket=mysql.sock", "--bind-address=127.0.0.1", "--port=" + strconv.Itoa(s.Port),
		"--log-bin=" + filepath.Join(s.LogDir, "binlog"), "--server-id=1", "--performance-schema=OFF",
		"--sync-binlog=0", "--innodb-flush-log-at-trx-commit=0", "--innodb-doublewrite=0",
	}
	cmd := exec.Command(s.program, append(append(args, s.Version.options()...), s.options...)...)
	if err := cmd.Start(); err != nil {
		return err
	}
	exited := make(chan struct{})
	s.process, s.exited = cmd.Process, exited
	go func() {
		_ = cmd.Wait()
		close(exited)
	}()
	ctx, cancel := context.WithTimeout(context.Background(), 3*time.Minute)
	defer cancel()
	for s.DB.PingContext(ctx) != nil {
		select {
		case <-time.After(50 * time.Millisecond):
			continue
		case <-ctx.Done():
			s.Kill()
		case <-exited:
		}
		log, _ := os.ReadFile(errorLog)
		return fmt.Errorf("%s did not start:\n%s", s.Version, log)
	}
	return nil
}

// Stop shuts the server down cleanly.
func (s *Server) Stop() { s.signal(syscall.SIGTERM) }

// Kill ends the server as a crash would.
func (s *Server) Kill() { s.signal(syscall.SIGKILL) }

func (s *Server) signal(signal os.Signal) {
	_ = s.process.Signal(signal) // It fails only if the server has already ended.
	<-s.exited
}

// Client prepares one of the server's own client programs, such as mysql or
// mysqldump, connected as root.
func (s *Server) Client(program string, args ...string) *exec.Cmd {
	login := []string{"--no-defaults", "-uroot", "-h127.0.0.1", "-P" + strconv.Itoa(s.Port), "--loose-default-character-set=utf8mb4"}
	return exec.Command(s.Version.Program(program), append(login, args...)...)
}

// Script runs SQL through the mysql client, so DELIMITER works, and returns
// what the client prints in batch mode.
func (s *Server) Script(script string) (string, error) {
	var problems strings.Builder
	cmd := s.Client("mysql", "--batch")
	cmd.Stdin, cmd.Stderr = strings.NewReader(script), &problems
	// These are for the script's own shell commands.
	cmd.Env = append(os.Environ(), "MYSQLDUMP="+s.Client("mysqldump").String(), "LOGS="+s.LogDir)
	out, err := cmd.Output()
	if err != nil {
		return string(out), fmt.Errorf("mysql: %w: %s", err, problems.String())
	}
	return string(out), nil
}

// FreePort is one on loopback that nothing was listening on a moment ago.
func FreePort() (int, error) {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return 0, err
	}
	return listener.Addr().(*net.TCPAddr).Port, listener.Close()
}

// userOption lets the server run as root, which it otherwise refuses.
func userOption() string {
	name := "root"
	if current, err := user.Current(); err == nil {
		name = current.Username
	}
	return "--user=" + name
}
