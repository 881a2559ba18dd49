package export

import "testing"

// BeforeEachChange has a function called, perhaps on several goroutines, before each change to a folder's entries.
func BeforeEachChange(t *testing.T, call func()) (stop func()) {
	beforeChange, stop = call, func() { beforeChange = func() {} }
	t.Cleanup(stop)
	return stop
}
