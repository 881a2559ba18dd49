// Package remote logs in to a running MySQL or MariaDB server, lists its binary logs, fetches their
// bytes as they are read, and reads its table definitions.
package remote

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/url"
	"os"
	"os/user"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
)

// Options are the mysql client's options of the same names. Those left empty
// are taken from the option files.
type Options struct {
	// SSLMode is DISABLED, PREFERRED, REQUIRED, VERIFY_CA or VERIFY_IDENTITY.
	// The default is VERIFY_CA with an SSLCA or SSLCAPath, and otherwise PREFERRED.
	SSLMode                                   string
	SSLCA, SSLCAPath, SSLCRL, SSLCert, SSLKey string
	// TLSVersion lists the versions to allow; by default "TLSv1.2,TLSv1.3".
	TLSVersion string
	// EnableCleartextPlugin lets a server ask for the password itself, inside TLS.
	EnableCleartextPlugin bool
	// DefaultsFile is read in place of the usual option files, and DefaultsExtraFile as well as them.
	DefaultsFile, DefaultsExtraFile string
	// NoDefaults leaves out the usual option files.
	NoDefaults bool
	// Socket is the Unix socket through which the host localhost is reached.
	Socket string
	// LoginPath names a group of ~/.mylogin.cnf, and of the option files, to read as well as [client].
	LoginPath string
}

const cleartextOption = "enable-cleartext-plugin"

// settings are the options that are set, as an option file would give them.
func (o Options) settings() settings {
	s := settings{
		"ssl-mode": o.SSLMode, "ssl-ca": o.SSLCA, "ssl-capath": o.SSLCAPath, "ssl-crl": o.SSLCRL,
		"ssl-cert": o.SSLCert, "ssl-key": o.SSLKey, "tls-version": o.TLSVersion,
	}
	if o.EnableCleartextPlugin {
		s[cleartextOption] = "1"
	}
	maps.DeleteFunc(s, func(_, value string) bool { return value == "" })
	return s
}

// Login is all that it takes to connect. It prints without its password.
type Login struct {
	User, Password string
	// Address is host:port, or with OverSocket the path of a Unix socket.
	Address    string
	OverSocket bool
	// Database is the URL's path, if it has one.
	Database string
	// TLS is nil where TLS is disabled.
	TLS *tls.Config
	// TLSOptional allows plain text with a server that offers no TLS.
	TLSOptional bool
	// Cleartext allows mysql_clear_password inside TLS.
	Cleartext bool
	// keyOption names an option that forbids taking the server's RSA key on trust, as a login without TLS would.
	keyOption string
}

const scheme = "mysql://"

// IsAddress tells a server's URL from a path.
func IsAddress(text string) bool {
	return len(text) >= len(scheme) && strings.EqualFold(text[:len(scheme)], scheme)
}

// Resolve completes mysql://[user@][host][:port][/database] with the options, the
// option files and MYSQL_PWD. Its errors never repeat the URL, which may hold a password.
func Resolve(address string, options Options) (Login, error) {
	u, err := parseAddress(address)
	if err != nil {
		return Login{}, err
	}
	usual, named, err := readOptionFiles(options)
	if err != nil {
		return Login{}, err
	}
	setting := func(name string) string { return cmp.Or(named[name], usual[name]) }
	login := Login{User: cmp.Or(u.User.Username(), setting("user")), Database: strings.TrimPrefix(u.Path, "/")}
	host := cmp.Or(u.Hostname(), setting("host"), "localhost")
	socket := cmp.Or(options.Socket, named["socket"])
	// Most machines' usual files name a socket. An address that names a host has always meant TCP all the same.
	if u.Host == "" {
		socket = cmp.Or(socket, usual["socket"])
	} else if options.Socket == "" && options.LoginPath == "" {
		socket = ""
	}
	if err := login.locate(host, cmp.Or(u.Port(), setting("port"), "3306"), socket); err != nil {
		return Login{}, err
	}
	// What was given for this run comes before what happens to be on the machine.
	login.Password = usual["password"]
	if password := os.Getenv("MYSQL_PWD"); password != "" {
		login.Password = password
	}
	if password, set := named["password"]; set {
		login.Password = password
	}
	if err := login.secure(host, usual, named, options.settings()); err != nil {
		return Login{}, err
	}
	return login, nil
}

// locate sets the address, and the user that a socket implies.
func (l *Login) locate(host, portText, socket string) (err error) {
	if l.OverSocket = socket != "" && strings.EqualFold(host, "localhost"); l.OverSocket {
		if own, err := user.Current(); err == nil {
			l.User = cmp.Or(l.User, own.Username)
		}
		l.Address, err = filepath.Abs(socket)
	} else if port, parseErr := strconv.ParseUint(portText, 10, 16); parseErr != nil || port == 0 {
		err = errors.New("the port of the mysql:// address is not between 1 and 65535")
	} else {
		l.Address = net.JoinHostPort(host, strconv.FormatUint(port, 10))
	}
	if l.User == "" {
		return errors.New("the mysql:// address names no user: write mysql://user@host:port")
	}
	return err
}

// secure sets how the password may travel. Later layers override earlier ones.
func (l *Login) secure(host string, layers ...settings) error {
	merged := merge(layers...)
	mode, modeErr := tlsModeOf(merged, layers...)
	cleartext, cleartextErr := merged.isOn(cleartextOption)
	getsKey, keyErr := merged.isOn("get-server-public-key")
	err := cmp.Or(modeErr, cleartextErr, keyErr)
	if err != nil {
		return err
	}
	if merged["server-public-key-path"] != "" {
		l.keyOption = "server-public-key-path"
	} else if merged["get-server-public-key"] != "" && !getsKey {
		l.keyOption = "skip-get-server-public-key"
	}
	l.TLSOptional, l.Cleartext = mode == preferred, cleartext
	if l.OverSocket && mode == preferred {
		mode = disabled
	}
	l.TLS, err = configureTLS(merged, mode, host)
	return err
}

// tlsParameter matches a name that is safe to repeat.
var tlsParameter = regexp.MustCompile(`(?i)[?&]((?:use|require)?(?:ssl|tls)[a-z_-]*)=`)

func parseAddress(text string) (*url.URL, error) {
	malformed := errors.New("a server's address must read mysql://user@host:port")
	if !IsAddress(text) {
		return nil, malformed
	}
	// Looked for first, since a password's / ? or # would move it to another part of the URL.
	at := strings.LastIndexByte(text, '@')
	if at >= 0 && strings.Contains(text[len(scheme):at], ":") {
		return nil, errors.New("a mysql:// address must not hold a password, which other users could see: put it in MYSQL_PWD or an option file")
	}
	if name := tlsParameter.FindStringSubmatch(text); name != nil {
		return nil, fmt.Errorf("a mysql:// address takes no parameters, such as %s: use the --ssl options or an option file", name[1])
	}
	if strings.ContainsAny(text, "?#") {
		return nil, errors.New("a mysql:// address takes no parameters: use the --ssl options, and MYSQL_PWD or an option file")
	}
	u, err := url.Parse(text)
	if err != nil {
		return nil, malformed
	}
	return u, nil
}

// Host names the server in messages: host:port, or localhost for a socket.
func (l Login) Host() string {
	if l.OverSocket {
		return "localhost"
	}
	return l.Address
}

// String is the URL without a password.
func (l Login) String() string {
	u := url.URL{Scheme: "mysql", User: url.User(l.User), Host: l.Host(), Path: l.Database}
	return u.String()
}

// GoString keeps the password out of %#v too.
func (l Login) GoString() string { return fmt.Sprintf("remote.Login(%q)", l.String()) }
