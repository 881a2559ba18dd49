package main

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/tls"
	"fmt"
	"net"
	"os"

	"github.com/spf13/pflag"

	"github.com/binlogsql/binlogsql/cmd/binlogsql/internal/console"
	"github.com/binlogsql/binlogsql/engine"
)

const passwordVariable = "BINLOGSQL_PASSWORD"

func init() {
	register(command{
		name: "serve", rank: 20,
		summary:   "Answer MySQL clients",
		arguments: "[--listen HOST:PORT] [--user NAME] SOURCE...",
		about: `Serves the logs to MySQL clients, read-only, until Ctrl-C or SIGTERM. The
password is ` + passwordVariable + `, or else a random one that is printed.
Listening beyond loopback needs --tls-cert and --tls-key.`,
		examples: []string{
			`binlogsql serve /var/lib/mysql`,
			`binlogsql serve --listen :3307 --tls-cert cert.pem --tls-key key.pem logs/`,
		},
		declare: func(flags *pflag.FlagSet) action {
			var s serveCommand
			flags.StringVar(&s.listen, "listen", "127.0.0.1:3307", "listen on `HOST:PORT`; port 0 takes a free one")
			flags.StringVar(&s.options.User, "user", "binlog", "the one `NAME` that may log in")
			flags.StringVar(&s.certificate, "tls-cert", "", "offer TLS with the certificate in this PEM `FILE`")
			flags.StringVar(&s.key, "tls-key", "", "the `FILE` with that certificate's key")
			flags.IntVar(&s.options.MaxConnections, "max-connections", 151, "admit at most `N` clients at once")
			s.logs.declareInit(flags)
			s.logs.declare(flags)
			return s.run
		},
	})
}

type serveCommand struct {
	listen, certificate, key string
	options                  engine.ServeOptions
	logs                     logFlags
}

func (s *serveCommand) run(ctx context.Context, con *console.Console, sources []string) error {
	password := os.Getenv(passwordVariable)
	s.options.Password = cmp.Or(password, rand.Text())
	address, err := s.check()
	if err != nil {
		return err
	}
	logs, err := s.logs.open(ctx, con, sources)
	if err != nil {
		return err
	}
	defer logs.Close()
	listener, err := net.ListenTCP("tcp", address)
	if err != nil {
		return fmt.Errorf("%w: choose another address with --listen", err)
	}

	host, port, _ := net.SplitHostPort(listener.Addr().String())
	con.Notef("Listening on %s", listener.Addr())
	if password == "" {
		con.Notef("Password: %s (set %s to choose one)", s.options.Password, passwordVariable)
	}
	if address.IP == nil || address.IP.IsUnspecified() {
		host = "127.0.0.1"
	}
	con.Notef("Connect with: mysql -h %s -P %s -u %s -p", host, port, s.options.User)
	return logs.Serve(ctx, listener, s.options)
}

// check refuses an unsafe server before it has a port, and loads the certificate.
func (s *serveCommand) check() (*net.TCPAddr, error) {
	address, err := net.ResolveTCPAddr("tcp", s.listen)
	switch {
	case err != nil:
		return nil, usagef("--listen takes HOST:PORT: %w", err)
	case s.options.MaxConnections < 1:
		return nil, usagef("--max-connections must be at least 1")
	case (s.certificate == "") != (s.key == ""):
		return nil, usagef("--tls-cert and --tls-key go together")
	case s.certificate != "":
		pair, err := tls.LoadX509KeyPair(s.certificate, s.key)
		if err != nil {
			return nil, fmt.Errorf("reading --tls-cert and --tls-key: %w", err)
		}
		s.options.TLS = &tls.Config{Certificates: []tls.Certificate{pair}}
	}
	if err := s.options.Check(address); err != nil {
		return nil, usageError{err}
	}
	return address, nil
}
