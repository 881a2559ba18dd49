package mysqltest

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// Version names a server build.
type Version string

// The builds that Install knows. MariaDB is the one on PATH.
const (
	MySQL57 Version = "5.7.20"
	MySQL80 Version = "8.0.33"
	MySQL84 Version = "8.4.2"
	MySQL96 Version = "9.6.0"
	MariaDB Version = "mariadb"
)

// home is under MYSQL_HOMES, or else under ~/.cache/mysql-servers.
func (v Version) home() string {
	homes := os.Getenv("MYSQL_HOMES")
	if homes == "" {
		user, _ := os.UserHomeDir()
		homes = filepath.Join(user, ".cache", "mysql-servers")
	}
	return filepath.Join(homes, string(v))
}

// Program is the path of one of this build's programs, by its MySQL name.
func (v Version) Program(name string) string {
	if v != MariaDB {
		return filepath.Join(v.home(), "bin", name)
	}
	// Under its MySQL name, a program on PATH could be MySQL's.
	if rest := strings.TrimPrefix(name, "mysql"); rest == "" || rest == "d" {
		name = "mariadb" + rest
	} else {
		name = "mariadb-" + strings.ReplaceAll(strings.TrimPrefix(rest, "_"), "_", "-")
	}
	if path, err := exec.LookPath(name); err == nil {
		return path
	}
	return filepath.Join("/usr/sbin", name)
}

// Installed tells whether this build's server is on the machine.
func (v Version) Installed() bool {
	_, err := os.Stat(v.Program("mysqld"))
	return err == nil
}

// Install fetches a missing MySQL build from conda-forge with micromamba.
func (v Version) Install() error {
	if v.Installed() {
		return nil
	}
	packages := []string{"mysql-server=" + string(v), "mysql-client=" + string(v)}
	switch v {
	case MariaDB:
		return fmt.Errorf("MariaDB is not installed: install the package mariadb-server")
	case MySQL57:
		packages = []string{"mysql=" + string(v)}
	}
	return condaInstall(v.home(), packages...)
}

func (v Version) options() []string {
	switch v {
	case MySQL57:
		return nil
	case MariaDB:
		return []string{"--binlog-format=ROW", "--innodb-log-file-size=16M"}
	}
	// conda-forge builds MySQL 8 and 9 with utf8mb3 as the default; stock servers have utf8mb4.
	return []string{"--mysqlx=OFF", "--character-set-server=utf8mb4", "--collation-server=utf8mb4_0900_ai_ci"}
}

// emptyDataDir returns a freshly initialised data directory to copy. It is made
// once, since that takes seconds.
func (v Version) emptyDataDir() (string, error) {
	template := filepath.Join(v.home(), "empty-datadir")
	if _, err := os.Stat(template); err == nil {
		return template, nil
	}
	if err := os.MkdirAll(v.home(), 0o755); err != nil {
		return "", err
	}
	scratch, err := os.MkdirTemp(v.home(), "initialising")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(scratch)
	data := filepath.Join(scratch, "data")
	args := []string{"--no-defaults", userOption(), "--datadir=" + data, "--tmpdir=" + scratch}
	cmd := exec.Command(v.Program("mysqld"), append(args, "--initialize-insecure")...)
	if v == MariaDB {
		cmd = exec.Command(v.Program("mysql_install_db"),
			append(args, "--auth-root-authentication-method=normal", "--skip-test-db", "--innodb-log-file-size=16M")...)
	}
	if err := run(cmd); err != nil {
		return "", err
	}
	// The rename fails where another process got there first.
	_ = os.Rename(data, template)
	_, err = os.Stat(template)
	return template, err
}

func run(cmd *exec.Cmd) error {
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", cmd, err, out)
	}
	return nil
}
