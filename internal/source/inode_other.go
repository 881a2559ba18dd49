//go:build !linux && !darwin

package source

import (
	"io/fs"
	"time"
)

func inodeOf(info fs.FileInfo) (inode uint64, changed time.Time) { return 0, info.ModTime() }
