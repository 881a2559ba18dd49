//go:build linux || darwin

package logfile

import (
	"io/fs"
	"syscall"
	"time"
)

func inodeOf(info fs.FileInfo) (inode uint64, changed time.Time) {
	stat := info.Sys().(*syscall.Stat_t)
	return stat.Ino, time.Unix(changeTime(stat).Unix())
}
