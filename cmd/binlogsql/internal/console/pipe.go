package console

import "errors"

// ErrReaderGone means that the program reading standard output has all that it
// wants, as head does. It is a reason to stop, not a failure.
var ErrReaderGone = errors.New("standard output was closed")
