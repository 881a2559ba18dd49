package logfile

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

// unchanged tells whether two looks at a file give the same Stamp, with an inode and its change time in it.
func unchanged(before, after fs.FileInfo) bool {
	inode, changed := inodeOf(before)
	inodeAfter, changedAfter := inodeOf(after)
	return inode != 0 && inode == inodeAfter && changed.Equal(changedAfter) && before.Size() == after.Size() && before.ModTime().Equal(after.ModTime())
}
