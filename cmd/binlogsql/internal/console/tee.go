package console

import (
	"fmt"
	"os"
)

// Tee has a file take a copy of all results and messages from here on, or none if it is nil. It closes the earlier one.
func (c *Console) Tee(file *os.File) (err error) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.tee != nil {
		err = c.tee.Close()
	}
	c.tee = file
	return err
}

// TeeName is the name of that file, or "".
func (c *Console) TeeName() string {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.tee == nil {
		return ""
	}
	return c.tee.Name()
}

// Record copies to that file what has reached the screen in another way.
func (c *Console) Record(text []byte) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.record(text)
}

func (c *Console) record(text []byte) {
	if c.tee == nil {
		return
	}
	if _, err := c.tee.Write(text); err != nil {
		_ = c.tee.Close()
		c.tee, c.teeErr = nil, fmt.Errorf("tee has stopped, and its file is not whole: %w", err)
	}
}

// TakeTeeError returns, once, the error that has stopped the copy.
func (c *Console) TakeTeeError() (err error) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	err, c.teeErr = c.teeErr, nil
	return err
}
