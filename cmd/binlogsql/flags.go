package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/binlogsql/binlogsql/cmd/binlogsql/internal/console"
	"github.com/binlogsql/binlogsql/internal/remote"
)

// parseFlags refuses what pflag would let pass unheeded: a value that a later one replaces,
// and an empty one, which is what a shell makes of a variable that is not set.
func parseFlags(flags *pflag.FlagSet, args []string) error {
	given := map[*pflag.Flag]string{}
	return flags.ParseAll(args, func(flag *pflag.Flag, value string) error {
		_, repeats := flag.Value.(pflag.SliceValue)
		switch earlier, twice := given[flag]; {
		case strings.TrimSpace(value) == "":
			return fmt.Errorf("--%s is empty: give it a value, or leave it out", flag.Name)
		case twice && !repeats && earlier != value:
			return fmt.Errorf("give one --%s: a second would replace the first", flag.Name)
		}
		given[flag] = value
		return flags.Set(flag.Name, value)
	})
}

// warnOfServerFlags tells of flags for mysql:// where no source or attachment is a server.
func warnOfServerFlags(con *console.Console, flags *pflag.FlagSet) error {
	attached, _ := flags.GetStringArray("attach") // A command without it has none.
	if flags.Changed("target") || slices.ContainsFunc(flags.Args(), remote.IsAddress) || slices.ContainsFunc(attached, func(a string) bool { return strings.Contains(a, "://") }) {
		return nil
	}
	var idle []string
	flags.Visit(func(flag *pflag.Flag) {
		// --no-defaults has its way: no option file is read.
		if strings.Contains(flag.Usage, "for mysql://") && flag.Name != "no-defaults" {
			idle = append(idle, "--"+flag.Name)
		}
	})
	if idle == nil {
		return nil
	}
	warning := "there is no mysql:// source or attachment for " + strings.Join(idle, ", ") + " to apply to"
	if flags.Lookup("tls-cert") != nil {
		warning += "; TLS for clients takes --tls-cert and --tls-key"
	}
	if strict, _ := flags.GetBool("strict"); strict {
		return usagef("%s (an error because of --strict)", warning)
	}
	con.Warn(warning)
	return nil
}
