package engine

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/binlogsql/binlogsql/engine/internal/apply"
	"github.com/binlogsql/binlogsql/internal/remote"
	"github.com/binlogsql/binlogsql/internal/sqltext"
)

// Target is a server to write to.
type Target struct {
	// Address is mysql://user@host:port.
	Address string
	// Remote, if it is not empty, takes the place of Options.Source.Remote for this server.
	Remote RemoteOptions
}

// resolve takes the offset in which generated columns are computed, and the flag that it comes from.
func (e *Engine) resolve(target Target, zone, zoneFlag string) (options apply.Options, err error) {
	if options.Zone, err = sqltext.ParseOffset(zone); err != nil {
		return options, fmt.Errorf("%s %w", zoneFlag, err)
	}
	options.Login, err = remote.Resolve(target.Address, remote.Options(cmp.Or(target.Remote, e.options.Source.Remote)))
	if err == nil && options.Login.Database != "" {
		err = errors.New("it must name no database, since each change has its own")
	}
	if err != nil {
		return options, fmt.Errorf("the target: %w", err)
	}
	return options, nil
}
