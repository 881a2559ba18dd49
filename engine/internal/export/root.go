package export

import (
	"io/fs"
	"os"
)

// root is an export's folder, which no path can lead out of.
type root struct{ *os.Root }

// beforeChange is called before each change to a folder's entries. Tests use it to see what a kill at that moment would leave.
var beforeChange = func() {}

func (r root) OpenFile(name string, flag int, permission fs.FileMode) (*os.File, error) {
	beforeChange()
	return r.Root.OpenFile(name, flag, permission)
}

func (r root) MkdirAll(name string, permission fs.FileMode) error {
	beforeChange()
	return r.Root.MkdirAll(name, permission)
}

func (r root) Rename(from, to string) error {
	beforeChange()
	return r.Root.Rename(from, to)
}

func (r root) Remove(name string) error {
	beforeChange()
	return r.Root.Remove(name)
}
