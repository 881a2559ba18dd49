package remote

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// settings holds the options that clients read, by name; a later one replaces an earlier.
type settings map[string]string

func merge(layers ...settings) settings {
	merged := settings{}
	for _, layer := range layers {
		maps.Copy(merged, layer)
	}
	return merged
}

// readOptionFiles returns the settings of the usual files, and of those that the options name.
func readOptionFiles(options Options) (usual, named settings, err error) {
	usual, named = settings{}, settings{}
	path := &loginPath{name: strings.ToLower(options.LoginPath)}
	reader := func(into settings) optionReader { return optionReader{into, path, map[string]bool{}} }
	if options.DefaultsFile == "" && !options.NoDefaults {
		files := []string{"/etc/my.cnf", "/etc/mysql/my.cnf"}
		if runtime.GOOS == "windows" {
			files = nil // There, anybody may create \etc.
		}
		if home, err := os.UserHomeDir(); err == nil {
			files = append(files, filepath.Join(home, ".my.cnf"))
		}
		for _, file := range files {
			if err := reader(usual).include(file); err != nil {
				return nil, nil, err
			}
		}
	}
	for _, file := range []string{options.DefaultsFile, options.DefaultsExtraFile} {
		if file == "" {
			continue
		}
		if err := reader(named).read(file); err != nil {
			return nil, nil, err
		}
	}
	if path.name != "" {
		err = reader(named).readLoginFile()
	}
	return usual, named, err
}

// optionReader reads one option file, and those that it includes.
type optionReader struct {
	settings
	loginPath *loginPath
	seen      map[string]bool
}

// include reads a file that need not exist, or be this user's to read.
func (s optionReader) include(path string) error {
	err := s.read(path)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) {
		return nil
	}
	return err
}

func (s optionReader) read(path string) error {
	if s.seen[path] {
		return nil
	}
	s.seen[path] = true
	f, err := os.Open(path)
	if err != nil {
		return fmt.Errorf("option file: %w", err)
	}
	defer f.Close()
	if err := s.parse(f, func(included string, isDir bool) error {
		if !isDir {
			return s.include(included)
		}
		entries, _ := os.ReadDir(included)
		for _, entry := range entries {
			if filepath.Ext(entry.Name()) != ".cnf" {
				continue
			}
			if err := s.include(filepath.Join(included, entry.Name())); err != nil {
				return err
			}
		}
		return nil
	}); err != nil {
		return fmt.Errorf("option file %s: %w", path, err)
	}
	return nil
}

// parse reads the format of my.cnf. Its errors do not quote the text, which holds passwords.
func (s optionReader) parse(r io.Reader, include func(path string, isDir bool) error) error {
	lines, group := bufio.NewScanner(r), ""
	for number := 1; lines.Scan(); number++ {
		line := strings.TrimSpace(strings.TrimPrefix(lines.Text(), "\ufeff"))
		switch {
		case line == "" || line[0] == '#' || line[0] == ';':
		case strings.HasPrefix(line, "!include"):
			path, isDir := strings.CutPrefix(strings.TrimPrefix(line, "!include"), "dir")
			if err := include(strings.TrimSpace(path), isDir); err != nil {
				return err
			}
		case line[0] == '[':
			name, _, closed := strings.Cut(line[1:], "]")
			if !closed {
				return fmt.Errorf("line %d: [ has no ]", number)
			}
			group = strings.ToLower(strings.TrimSpace(name))
			s.loginPath.found = s.loginPath.found || group == s.loginPath.name
		case group == "":
			return fmt.Errorf("line %d: an option must follow a group's name, such as [client]", number)
		case slices.Contains([]string{"client", "client-server", "client-mariadb", "binlogsql", s.loginPath.name}, group):
			s.set(withoutComment(line))
		}
	}
	return lines.Err()
}

func (s settings) set(line string) {
	name, value, hasValue := strings.Cut(line, "=")
	name = strings.TrimPrefix(strings.ReplaceAll(strings.ToLower(strings.TrimSpace(name)), "_", "-"), "loose-")
	switch prefix, rest, _ := strings.Cut(name, "-"); {
	case name == "skip-password":
		s[rest] = ""
		return
	case prefix == "skip" || prefix == "disable":
		// As in the clients, skip-ssl=0 is a double negative.
		if s[rest] = "0"; strings.TrimSpace(value) == "0" {
			s[rest] = "1"
		}
		return
	case prefix == "enable" && name != cleartextOption:
		name = rest
	}
	if !hasValue {
		if name != "password" { // That asks the mysql client to prompt.
			s[name] = "1"
		}
		return
	}
	value = strings.TrimSpace(value)
	if last := len(value) - 1; last > 0 && (value[0] == '"' || value[0] == '\'') && value[last] == value[0] {
		value = value[1:last]
	}
	s[name] = strings.NewReplacer(`\n`, "\n", `\t`, "\t", `\r`, "\r", `\b`, "\b", `\s`, " ", `\"`, `"`, `\'`, `'`, `\\`, `\`).Replace(value)
}

// isOn reads a switch. One that is not set is off.
func (s settings) isOn(name string) (bool, error) {
	switch strings.ToUpper(s[name]) {
	case "1", "ON", "TRUE":
		return true, nil
	case "", "0", "OFF", "FALSE":
		return false, nil
	}
	return false, fmt.Errorf("%s, in an option file, must be ON or OFF", name)
}

// withoutComment cuts a line at the first # outside quotes.
func withoutComment(line string) string {
	var quote byte
	for i := 0; i < len(line); i++ {
		switch c := line[i]; {
		case quote != 0 && c == '\\':
			i++
		case quote == 0 && c == '#':
			return line[:i]
		case quote == 0 && (c == '"' || c == '\''):
			quote = c
		case quote == c:
			quote = 0
		}
	}
	return line
}
