package logfile

// Amounts of log, in bytes. Only tests change them.
var (
	// Negligible takes no noticeable time to read. Where the logs that a query does not need are no more than
	// that, it reads them too.
	Negligible int64 = 16 << 20
	// Long is so much that the user is told why it is read. A short window takes at most two logs of the usual 1 GiB.
	Long int64 = 3 << 30
)
