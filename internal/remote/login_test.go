package remote

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func writeOptionFile(t *testing.T, path, text string) string {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestAddressesResolve(t *testing.T) {
	t.Setenv("MYSQL_PWD", "hunter2")
	for address, want := range map[string]string{
		"mysql://ann@db":                   "ann db:3306 ",
		"MySQL://ann@db:3307/":             "ann db:3307 ",
		"mysql://ann@corp@[::1]:1/sh%20op": "ann@corp [::1]:1 sh op",
	} {
		login, err := Resolve(address, Options{NoDefaults: true})
		if got := fmt.Sprint(login.User, " ", login.Address, " ", login.Database); err != nil || got != want || login.Password != "hunter2" {
			t.Errorf("%s: got %q, %v; want %q", address, got, err, want)
		}
		if printed := fmt.Sprintf("%v %+v %#v", login, &login, login); strings.Contains(printed, "hunter2") {
			t.Errorf("the password is in %s", printed)
		}
	}
}

func TestBadAddressesAreRefusedWithoutBeingRepeated(t *testing.T) {
	for _, address := range []string{
		"mysql://ann:hunter2@db", "mysql://ann:1/hunter2@db", "mysql://ann:1#hunter2@db", "mysql://ann:a@hunter2@db", "mysql://ann:%hunter2@db",
		"mysql://ann@db?password=hunter2", "mysql://ann:hunter2", "mysql://ann@db:hunter2", "mysql://hunter2", "mysql://hunter2@db:70000",
	} {
		if _, err := Resolve(address, Options{NoDefaults: true}); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: got %v", address, err)
		}
	}
}

func TestBadTLSOptionsAreRefused(t *testing.T) {
	notPEM := writeOptionFile(t, filepath.Join(t.TempDir(), "ca"), "text")
	for want, options := range map[string]Options{
		"is not DISABLED":    {SSLMode: "yes"},
		"needs --ssl-ca":     {SSLMode: "VERIFY_CA"},
		"no PEM certificate": {SSLCA: notPEM},
		"go together":        {SSLCert: notPEM},
	} {
		options.NoDefaults = true
		_, err := Resolve("mysql://ann@db", options)
		wantError(t, err, want)
	}
}

func TestPasswordGivenForThisRunComesFirst(t *testing.T) {
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("USERPROFILE", home)
	t.Setenv("MYSQL_PWD", "environment")
	included := writeOptionFile(t, filepath.Join(home, "more.cnf"), "[client]\nuser = ann\nssl_mode = REQUIRED\n!includedir "+home)
	writeOptionFile(t, filepath.Join(home, ".my.cnf"), "[client]\r\npassword=home\r\n[mysqld]\r\npassword=server\r\n!include "+included)
	named := writeOptionFile(t, filepath.Join(t.TempDir(), "named"), "[binlogsql]\npassword=named\n")
	check := func(options Options, want string) {
		t.Helper()
		login, err := Resolve("mysql://db:1", options)
		if err != nil || login.Password != want || login.User != "ann" || login.TLSOptional {
			t.Errorf("got %v with password %q, TLS optional %v, error %v; want %q", login, login.Password, login.TLSOptional, err, want)
		}
	}
	check(Options{DefaultsExtraFile: named}, "named")
	check(Options{}, "environment")
	if err := os.Unsetenv("MYSQL_PWD"); err != nil {
		t.Fatal(err)
	}
	check(Options{}, "home")
	_, err := Resolve("mysql://db", Options{DefaultsFile: named})
	wantError(t, err, "names no user")
	_, err = Resolve("mysql://ann@db", Options{DefaultsFile: named + "x"})
	wantError(t, err, "namedx")
}

// The wanted values are those that the mysql client sends.
func TestOptionValuesReadAsTheClientReadsThem(t *testing.T) {
	for line, want := range map[string]string{
		`password = a b  `:      "a b",
		`password=a#b`:          "a",
		`password="a#b" # note`: "a#b",
		`password='a"b'`:        `a"b`,
		`password="a\"#b"`:      `a"#b`,
		`password=a\sb\\c\d`:    `a b\c\d`,
		`password=a=b;c`:        "a=b;c",
		`loose-password="`:      `"`,
	} {
		s := settings{}
		if err := (optionReader{settings: s, loginPath: &loginPath{}}).parse(strings.NewReader("[client]\n"+line), nil); err != nil || s["password"] != want {
			t.Errorf("%s: got %q, %v; want %q", line, s["password"], err, want)
		}
	}
}

func FuzzAddress(f *testing.F) {
	f.Add("ann", "db:3306/shop")
	f.Add("a/b", "[::1]")
	f.Fuzz(func(t *testing.T, before, after string) {
		_, _ = parseAddress(scheme + before + after)
		if _, err := parseAddress(scheme + before + ":hunter2@" + after); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Fatalf("got %v", err)
		}
	})
}

func FuzzOptionFile(f *testing.F) {
	f.Add("[client]\npassword='a\\'#' # b\n!include x\n")
	f.Fuzz(func(t *testing.T, text string) {
		err := optionReader{settings: settings{}, loginPath: &loginPath{}}.parse(strings.NewReader(text+"hunter2"), func(string, bool) error { return nil })
		if err != nil && strings.Contains(err.Error(), "hunter2") {
			t.Fatalf("the text is in %q", err)
		}
	})
}

func TestASocketIsUsedOnlyForLocalhost(t *testing.T) {
	file := writeOptionFile(t, filepath.Join(t.TempDir(), "my.cnf"), "[client]\nsocket = /from/file\n[backup]\nuser = bo\nhost = db\n")
	t.Setenv("MYSQL_TEST_LOGIN_FILE", filepath.Join(t.TempDir(), "absent"))
	for _, c := range []struct {
		address string
		options Options
		want    string
	}{
		{"mysql://ann@localhost", Options{Socket: "/given"}, "ann /given"},
		{"mysql://ann@127.0.0.1", Options{Socket: "/given"}, "ann 127.0.0.1:3306"},
		{"mysql://ann@localhost", Options{}, "ann localhost:3306"},
		{"mysql://ann@", Options{}, "ann /from/file"},
		{"mysql://", Options{LoginPath: "Backup"}, "bo db:3306"},
	} {
		c.options.DefaultsFile = file
		if login, err := Resolve(c.address, c.options); err != nil || login.User+" "+filepath.ToSlash(login.Address) != c.want {
			t.Errorf("%s: got %s %s, %v; want %s", c.address, login.User, login.Address, err, c.want)
		}
	}
	_, err := Resolve("mysql://", Options{DefaultsFile: file, LoginPath: "misspelt"})
	wantError(t, err, "[misspelt]", "mysql_config_editor")
}

func FuzzLoginFile(f *testing.F) {
	f.Add(append(make([]byte, 24), "\x10\x00\x00\x00sixteen bytes..."...))
	f.Fuzz(func(t *testing.T, stored []byte) {
		if text, _ := unscramble(stored); len(text) > len(stored) {
			t.Fatalf("%d bytes gave %d", len(stored), len(text))
		}
	})
}
