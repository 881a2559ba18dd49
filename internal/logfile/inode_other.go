//go:build !linux && !darwin

package logfile

import (
	"io/fs"
	"time"
)

func inodeOf(info fs.FileInfo) (inode uint64, changed time.Time) { return 0, info.ModTime() }
