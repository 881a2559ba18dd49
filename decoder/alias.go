package decoder

import (
	"github.com/binlogsql/binlogsql/internal/backup"
	"github.com/binlogsql/binlogsql/internal/remote"
	"github.com/binlogsql/binlogsql/internal/schema"
	"github.com/binlogsql/binlogsql/internal/source"
)

// The types of internal packages that this one takes or gives.

// TableName is a logged table's Schema and Table.
type TableName = schema.Name

// Definition is all that is known of a table at one point in the logs. Its Table has the columns' names,
// signs, collations and labels, and the primary key; its method Partition names a partition id.
type Definition = schema.Resolved

// Timeline is one server's definitions over time, as its DDL and any dumps give them.
type Timeline = schema.Timeline

// Statement is a logged statement: its Text, its default Schema and the session's settings. Its method
// Masked gives the text without passwords.
type Statement = schema.Statement

// Want is a set of the things that a reader may need to know of a table.
type Want = schema.Want

// The things to want: see Stream.Lacks.
const (
	WantColumns      = schema.WantColumns
	WantKey          = schema.WantKey
	WantDeclarations = schema.WantDeclarations
	WantDecimals     = schema.WantDecimals
	WantPartitions   = schema.WantPartitions
	WantPartitioned  = schema.WantPartitioned
	WantEpoch        = schema.WantEpoch
	WantProof        = schema.WantProof
)

// SourceOptions says how sources are reached: CacheDir replaces the default cache folder, Stdin is what
// the source "-" reads, Keyring has the keys of encrypted logs, and Remote is for mysql:// sources.
type SourceOptions = source.Options

// RemoteOptions holds the TLS and option-file settings for mysql:// sources.
type RemoteOptions = remote.Options

// Login says how to reach a server.
type Login = remote.Login

// Base is a dump with rows, whose Path is Options.Base.
type Base = backup.File

// SourceFile is where a log lies: its Name, unique among the logs, its Number, and the way to its Bytes.
type SourceFile = source.File
