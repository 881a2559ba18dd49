package engine

import (
	"io"

	"github.com/binlogsql/binlogsql/internal/remote"
	"github.com/binlogsql/binlogsql/internal/source"
)

// Options say which logs to open, and how. Only Sources is required.
type Options struct {
	// Sources are binary or relay logs, plain or compressed, directories, index
	// files, s3://bucket/prefix and mysql://user@host:port addresses.
	Sources []string
	// From and To bound a half-open window of whole transactions. Each is a commit
	// time, FILE:POSITION, a GTID, "now", or an age such as -20m. Those two count from Open.
	From, To string
	// IncludeGTIDs, if set, leaves only the transactions of that GTID set in the window, and ExcludeGTIDs takes some out.
	IncludeGTIDs, ExcludeGTIDs string
	// Schema and SchemaBefore are paths of mysqldump --no-data output, taken after
	// and before the logs.
	Schema, SchemaBefore string
	// Base is the path of mysqldump output with rows, plain or compressed, that records its place in the logs.
	// AS OF, Restore and Undo start from its rows, and it gives definitions as Schema does.
	Base string
	// Attach adds tables to join with: [NAME=]FILE or NAME=mysql://user@host/database.
	Attach []string
	// Init is the path of a file of SQL, such as views, that each session starts with: those of Session, Query, Follow and Serve.
	Init string
	// Strict makes a query fail where it would warn.
	Strict bool
	// TimeZone is an offset such as +02:00 or a name such as Europe/Paris; UTC by default.
	TimeZone string
	// MaxMemory bounds, in bytes, what all queries, sessions and attached files hold together. Rows that
	// do not fit go to temporary files. Zero means a share of the machine's or the container's memory.
	MaxMemory int64
	// Threads is how many cores a query may use; zero means all.
	Threads int
	// Source says where to cache and how to reach servers.
	Source SourceOptions
	// Progress, if set, is told how many bytes of log a query has read, of how many.
	// It may be called from any goroutine.
	Progress func(done, total int64)
	// LongRead, if set, is told why a query must read many logs, and what would spare that.
	// It may be called from any goroutine.
	LongRead func(message string)
}

// SourceOptions say how sources are reached.
type SourceOptions struct {
	// CacheDir is the folder for summaries and fetched logs. By default it is BINLOGSQL_CACHE_DIR, or else
	// binlogsql in the user's cache folder.
	CacheDir string
	// Stdin is what the source "-" reads; nil means os.Stdin.
	Stdin io.Reader
	// Keyring is the path of a MySQL keyring file, or of a MariaDB key file, for encrypted logs.
	Keyring string
	// Remote is for mysql:// sources and attached databases.
	Remote RemoteOptions
}

// RemoteOptions are the mysql client's options of the same names. Those left empty are taken from the option files.
type RemoteOptions struct {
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

func (o SourceOptions) internal() source.Options {
	return source.Options{CacheDir: o.CacheDir, Stdin: o.Stdin, Keyring: o.Keyring, Remote: remote.Options(o.Remote)}
}
