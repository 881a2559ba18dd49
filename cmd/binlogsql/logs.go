package main

import (
	"context"
	"errors"
	"os"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/binlogsql/binlogsql/cmd/binlogsql/internal/console"
	"github.com/binlogsql/binlogsql/engine"
	"github.com/binlogsql/binlogsql/internal/cache"
)

const sourceHelp = `SOURCE is a binary or relay log, plain or compressed, a directory (a datadir
too), an index file, - for standard input, s3://bucket/prefix, or
mysql://user@host:port, whose password is in MYSQL_PWD or an option file.`

// logFlags are the flags of every command that reads logs.
type logFlags struct{ options engine.Options }

func (l *logFlags) declare(flags *pflag.FlagSet) {
	o := &l.options
	flags.StringVar(&o.From, "from", "", "start at this `BOUND`: a commit time, an age such as -20m, now, FILE:POSITION or a GTID")
	flags.StringVar(&o.To, "to", "", "stop before this `BOUND`")
	flags.StringVar(&o.IncludeGTIDs, "include-gtids", "", "take only the transactions of this GTID `SET`")
	flags.StringVar(&o.ExcludeGTIDs, "exclude-gtids", "", "leave out the transactions of this GTID `SET`")
	flags.StringVar(&o.Schema, "schema", "", "take names from this `FILE` of mysqldump --no-data output, made after the logs")
	flags.StringVar(&o.SchemaBefore, "schema-before", "", "the same, for a `FILE` made before the logs")
	flags.StringVar(&o.Base, "base", "", "take rows and names from this `FILE` of mysqldump --source-data output, for AS OF, restore and undo")
	flags.StringArrayVar(&o.Attach, "attach", nil, "add a `TABLE` to join with: [NAME=]FILE, a folder of Parquet, or NAME=mysql://user@host/db; may be repeated")
	flags.BoolVar(&o.Strict, "strict", false, "fail on any warning")
	flags.StringVar(&o.TimeZone, "time-zone", "", "show and read times in this `ZONE`, such as +02:00 or Europe/Paris (default: UTC)")
	flags.Func("max-memory", "keep to `SIZE`, such as 4G, by using temporary files (default: a share of the machine)", l.setMaxMemory)
	flags.IntVar(&o.Threads, "threads", 0, "use at most `N` cores (default: all)")
	flags.StringVar(&o.Source.Keyring, "keyring", "", "decrypt logs with this `FILE`: a MySQL keyring or a MariaDB key file")

	r := &o.Source.Remote
	flags.StringVar(&r.Socket, "socket", "", "for mysql://, reach localhost through the Unix socket at this `PATH`")
	flags.StringVar(&r.LoginPath, "login-path", "", "for mysql://, read the options of this `NAME` from ~/.mylogin.cnf")
	modes := []string{"DISABLED", "PREFERRED", "REQUIRED", "VERIFY_CA", "VERIFY_IDENTITY"}
	flags.StringVar(&r.SSLMode, "ssl-mode", "", "TLS `MODE` for mysql://: "+strings.Join(modes, ", "))
	_ = flags.SetAnnotation("ssl-mode", choicesKey, modes)
	flags.StringVar(&r.SSLCA, "ssl-ca", "", "for mysql://, trust the authorities in this PEM `FILE`")
	flags.StringVar(&r.SSLCAPath, "ssl-capath", "", "for mysql://, trust the authorities in this `DIR`, made by openssl rehash")
	flags.StringVar(&r.SSLCRL, "ssl-crl", "", "for mysql://, refuse the certificates that this PEM `FILE` revokes")
	flags.StringVar(&r.SSLCert, "ssl-cert", "", "for mysql://, present the certificate in this `FILE`")
	flags.StringVar(&r.SSLKey, "ssl-key", "", "for mysql://, the `FILE` with that certificate's key")
	flags.StringVar(&r.TLSVersion, "tls-version", "", "for mysql://, allow this `LIST` of versions (default: TLSv1.2,TLSv1.3)")
	flags.BoolVar(&r.EnableCleartextPlugin, "enable-cleartext-plugin", false, "for mysql://, let the server ask for the password itself, inside TLS")
	flags.StringVar(&r.DefaultsFile, "defaults-file", "", "for mysql://, read only this option `FILE`")
	flags.StringVar(&r.DefaultsExtraFile, "defaults-extra-file", "", "for mysql://, read this option `FILE` as well")
	flags.BoolVar(&r.NoDefaults, "no-defaults", false, "for mysql://, skip the usual option files")
}

// declareInit adds the flag of the commands that run a user's SQL.
func (l *logFlags) declareInit(flags *pflag.FlagSet) {
	flags.StringVar(&l.options.Init, "init", "", "start each session with the SQL in this `FILE`, such as views")
}

func (l *logFlags) setMaxMemory(text string) error {
	size, ok := cache.ParseSize(text)
	if !ok {
		return errors.New("give a size such as 512M or 4G")
	}
	l.options.MaxMemory = size
	return nil
}

// open returns an engine over the sources, which the caller must close. Its
// queries move the progress bar between con.Working and that call's end.
func (l *logFlags) open(ctx context.Context, con *console.Console, sources []string) (*engine.Engine, error) {
	switch {
	case len(sources) == 0:
		return nil, usagef("no SOURCE: name a log, a directory of logs, or mysql://user@host:port")
	case l.options.Threads < 0:
		return nil, usagef("--threads cannot be negative")
	case slices.Contains(sources, "-") && console.IsTerminal(os.Stdin):
		return nil, usagef("the source - is a log on standard input, which is a terminal")
	}
	options := l.options
	limitHeap(options)
	options.Sources, options.Progress, options.LongRead = sources, con.Progress, con.LongRead
	defer con.Working()()
	return engine.Open(ctx, options)
}

// limitHeap has the garbage collector work harder near --max-memory, where it would
// let the heap grow to twice that. The default limit already leaves it that room.
func limitHeap(options engine.Options) {
	if options.MaxMemory <= 0 || options.MaxMemory > 1<<60 || os.Getenv("GOMEMLIMIT") != "" {
		return
	}
	// The limit does not count the program's own data.
	const base = 24 << 20
	debug.SetMemoryLimit(options.MaxMemory + base)
}
