package remote

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/binlogsql/binlogsql/internal/mysqltest"
)

// authorityHash is what `openssl x509 -subject_hash` gives for mysqltest's authority.
const authorityHash = "f20e0b1e"

// folderWith makes a folder that holds a copy of one file.
func folderWith(t *testing.T, name, from string) string {
	return filepath.Dir(writeOptionFile(t, filepath.Join(t.TempDir(), name), string(readFile(t, from))))
}

// Each option file is given to the mysql client too, and we connect only where it does.
func TestTLSOptionsAreHonouredOrRefused(t *testing.T) {
	t.Parallel()
	ours, other := mysqltest.NewCertificates(t), mysqltest.NewCertificates(t)
	db := mysqltest.Start(t, mysqltest.MySQL80, ours.ServerOptions()...)
	db.Exec(t, "CREATE USER cached IDENTIFIED BY 'word'", "CREATE USER sha IDENTIFIED WITH sha256_password BY 'word'",
		"CREATE USER native IDENTIFIED WITH mysql_native_password BY 'word'")
	// A want is how the session's TLS version and cipher begin or, after "!", part of the error.
	check := func(lines, want string) {
		t.Helper()
		file := writeOptionFile(t, filepath.Join(t.TempDir(), "my.cnf"), "[client]\nuser=cached\npassword=word\n"+strings.ReplaceAll(lines, "; ", "\n"))
		db.Exec(t, "FLUSH PRIVILEGES") // So that caching_sha2_password needs the password itself.
		login, err := Resolve("mysql://"+addressOf(db), Options{DefaultsFile: file})
		var c *connection
		if err == nil {
			c, err = connect(t.Context(), login)
		}
		if refusal, refused := strings.CutPrefix(want, "!"); refused || err != nil {
			if !refused || err == nil || !strings.Contains(err.Error(), refusal) || strings.Contains(err.Error(), "DISABLED") {
				t.Errorf("%s: got error %v, want %q", lines, err, want)
			}
			return
		}
		defer c.close()
		status, err := c.queryAll([]string{"SHOW STATUS LIKE 'Ssl_version'", "SHOW STATUS LIKE 'Ssl_cipher'"})
		if err != nil {
			t.Fatal(err)
		}
		if got := status[0][0][1] + " " + status[1][0][1]; !strings.HasPrefix(got, want) {
			t.Errorf("%s: got %q, want %q", lines, got, want)
		}
		client := exec.Command(db.Version.Program("mysql"), "--defaults-file="+file, "--get-server-public-key", "-h127.0.0.1", fmt.Sprint("-P", db.Port), "-eDO 1")
		if out, err := client.CombinedOutput(); err != nil {
			t.Errorf("%s: we connect, but the client says %s", lines, out)
		}
	}
	const plain = " "
	ca := "ssl-ca=" + ours.CA + "; "
	for lines, want := range map[string]string{
		"": "TLSv1.3", "user=sha": "TLSv1.3", "user=native": "TLSv1.3", "password=wrong": "!ERROR 1045",
		"ssl-mode=DISABLED": plain, "ssl-mode=DISABLED; user=sha": plain, "loose-skip-ssl": plain, "loose-ssl=0": plain,
		"loose-ssl=perhaps": "!ssl, in an option file, must be ON or OFF",

		ca: "TLSv1.3", "ssl-ca=" + other.CA: "!not trusted", ca + "ssl-mode=VERIFY_IDENTITY": "!not trusted",
		ca + "ssl-mode=REQUIRED; loose-ssl-verify-server-cert":                 "!not trusted",
		ca + "ssl-mode=VERIFY_IDENTITY; loose-tls-sni-servername=localhost":    "!not trusted",
		"ssl-capath=" + folderWith(t, authorityHash+".0", ours.CA):             "TLSv1.3",
		"ssl_capath=" + folderWith(t, authorityHash+".0", other.CA):            "!not trusted",
		"ssl-capath=" + folderWith(t, "ca.pem", ours.CA):                       "!openssl rehash",
		"ssl-capath=" + filepath.Join(t.TempDir(), "gone"):                     "!ssl-capath",
		ca + "ssl-crl=" + ours.Empty:                                           "TLSv1.3",
		ca + "ssl-crl=" + ours.Revoked:                                         "!is revoked",
		ca + "ssl-crl=" + ours.Expired:                                         "!no current revocation list",
		ca + "ssl-crl=" + other.Empty:                                          "!no current revocation list",
		ca + "ssl-crl=" + ours.CA:                                              "!no PEM revocation list",
		ca + "ssl-crlpath=" + folderWith(t, authorityHash+".r0", ours.Empty):   "TLSv1.3",
		ca + "ssl-crlpath=" + folderWith(t, authorityHash+".r0", ours.Revoked): "!is revoked",
		"ssl-crl=" + ours.Revoked:                                              "!give --ssl-ca",

		"tls-version=TLSv1.2": "TLSv1.2 ECDHE", "tls-version=TLSv1.1": "!--tls-version", "tls-version=SSLv3": "!--tls-version: SSLv3",
		"tls-version=TLSv1.2; ssl-cipher=DHE-RSA-AES256-SHA:ECDHE-RSA-AES256-GCM-SHA384": "TLSv1.2 ECDHE-RSA-AES256-GCM-SHA384",
		"ssl-cipher=DHE-RSA-AES256-SHA": "!ssl-cipher", "ssl-cipher=HIGH:!aNULL": "!ssl-cipher: HIGH",
		"tls-ciphersuites=TLS_AES_128_CCM_SHA256":                                                     "!tls-ciphersuites",
		"tls-ciphersuites=TLS_AES_128_GCM_SHA256:TLS_AES_256_GCM_SHA384:TLS_CHACHA20_POLY1305_SHA256": "TLSv1.3",

		"ssl-fips-mode=OFF": "TLSv1.3", "ssl-fips-mode=STRICT": "!ssl-fips-mode", "ssl-session-data=x": "!ssl-session-data",
		"loose-ssl-fp=00": "!ssl-fp", "ssl-fplist=x": "!ssl-fplist", "ssl-passphrase=x": "!ssl-passphrase",
		"server-public-key-path=" + filepath.Join(db.DataDir, "public_key.pem"): "TLSv1.3",
		"ssl-mode=DISABLED; server-public-key-path=x":                           "!server-public-key-path",
		"ssl-mode=DISABLED; skip-get-server-public-key":                         "!get-server-public-key",
	} {
		check(lines, want)
	}

	// What a stock MySQL 5.7 offers.
	db.Exec(t, "SET GLOBAL tls_version = 'TLSv1.2', GLOBAL ssl_cipher = 'DHE-RSA-AES128-GCM-SHA256:AES128-GCM-SHA256'", "ALTER INSTANCE RELOAD TLS")
	check("", "TLSv1.2 AES128-GCM-SHA256")
	check("tls-version=TLSv1.3", "!--tls-version")
	check("tls-version=TLSv1.1,TLSv1.3", "!--tls-version leaves out")
	db.Exec(t, "SET GLOBAL ssl_cipher = 'DHE-RSA-AES128-GCM-SHA256'", "ALTER INSTANCE RELOAD TLS")
	check("", "!the server's ssl_cipher")
}

func TestAFlagOrALaterFileSetsTheTLSMode(t *testing.T) {
	for _, c := range []struct {
		earlier, later settings
		want           tlsMode
	}{
		{settings{"ssl-mode": "REQUIRED"}, settings{"ssl-ca": "x"}, verifyCA},
		{settings{"ssl": "0"}, settings{"ssl-capath": "x"}, verifyCA},
		{settings{"ssl-mode": "VERIFY_IDENTITY"}, settings{"ssl-ca": "x"}, verifyIdentity},
		{settings{"ssl-ca": "x"}, settings{"ssl": "1"}, verifyCA},
		{settings{"ssl-ca": "x"}, settings{"ssl-ca": ""}, preferred},
		{settings{"ssl-verify-server-cert": "1"}, settings{"ssl-mode": "disabled"}, disabled},
		{settings{"ssl-verify-server-cert": "1"}, settings{"ssl-verify-server-cert": "0"}, preferred},
	} {
		if got, err := tlsModeOf(merge(c.earlier, c.later), c.earlier, c.later); got != c.want || err != nil {
			t.Errorf("%v, then %v: got %s, %v", c.earlier, c.later, tlsModeNames[got], err)
		}
	}
}

func TestATLSParameterOfTheAddressIsRefusedByName(t *testing.T) {
	_, err := Resolve("mysql://ann@db/?x=1&ssl-mode=VERIFY_CA", Options{NoDefaults: true})
	wantError(t, err, "no parameters, such as ssl-mode")
}
