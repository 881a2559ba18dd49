package mysqltest

import (
	"errors"
	"os"
	"path/filepath"
)

// Record runs a script on a new server, installing it if need be, and copies the
// logs into out. It returns what the script printed.
func Record(version Version, script, out string, options ...string) (string, error) {
	if err := version.Install(); err != nil {
		return "", err
	}
	dir, err := os.MkdirTemp("", "record")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(dir)
	s, err := Launch(dir, version, options...)
	if err != nil {
		return "", err
	}
	printed, err := s.Script(script)
	err = errors.Join(err, s.DB.Close())
	s.Stop()
	if err != nil {
		return printed, err
	}
	// These name the scratch folder, or matter only to the server.
	for _, name := range []string{"binlog.index", "binlog.state"} {
		if err := os.RemoveAll(filepath.Join(s.LogDir, name)); err != nil {
			return printed, err
		}
	}
	return printed, os.CopyFS(out, os.DirFS(s.LogDir))
}
