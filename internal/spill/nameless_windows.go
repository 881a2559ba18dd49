package spill

import (
	"crypto/rand"
	"os"
	"path/filepath"

	"golang.org/x/sys/windows"
)

// createNameless has Windows remove the file with its last handle, since an open file cannot lose its name there.
func createNameless() (*os.File, error) {
	path := filepath.Join(os.TempDir(), "binlogsql"+rand.Text())
	return os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_EXCL|windows.O_FILE_FLAG_DELETE_ON_CLOSE, 0o600)
}
