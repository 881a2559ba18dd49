package source

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/binlogsql/binlogsql/internal/remote"
)

func (s *Set) openServer(ctx context.Context, text string, options remote.Options) (spec, error) {
	login, err := remote.Resolve(text, options)
	if err != nil {
		return spec{}, err
	}
	if login.Database != "" {
		return spec{}, fmt.Errorf("%s: a server's logs cover all its databases: leave the database out, and filter on schema_name", login)
	}
	server, err := remote.Open(ctx, login, s.cache)
	if err != nil {
		return spec{}, err
	}
	return spec{kind: serverSpec, text: login.String(), path: login.Host(), server: server, release: server.Close}, nil
}

// errNotAnAddress stands for a missing file's error where the name may hold a password.
var errNotAnAddress = errors.New("a source is neither an existing file nor an address, which reads mysql://user@host:port or s3://bucket/prefix")

func mayHoldPassword(text string) bool {
	at := strings.LastIndexByte(text, '@')
	return strings.Contains(text, "://") || at > 0 && strings.Contains(text[:at], ":")
}

func collectServer(ctx context.Context, found *collection, spec spec) error {
	listing, err := spec.server.List(ctx)
	if err != nil {
		return err
	}
	name := "mysql://" + spec.path
	series := found.named(name)
	if len(series.Files) > 0 {
		return nil // The same server, under another login.
	}
	series.OnServer, series.Login = true, spec.server.Login()
	series.Definitions, series.Advice, series.Warnings = listing.Definitions, listing.Advice, listing.Warnings
	for _, log := range listing.Logs {
		found.add(name, File{Name: log.Name, Number: parseName(log.Name).number, Bytes: log.Bytes, origin: spec.path})
	}
	return nil
}
