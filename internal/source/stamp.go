package source

import (
	"fmt"
	"io/fs"
	"time"
)

// Stamp identifies a file's contents by its metadata, and tells when they last
// changed. Where the system has them it uses the inode and its change time,
// which no program can set back.
func Stamp(info fs.FileInfo) (stamp string, changed time.Time) {
	inode, changed := inodeOf(info)
	return fmt.Sprintf("%d %d %d %d", info.Size(), info.ModTime().UnixNano(), inode, changed.UnixNano()), changed
}
