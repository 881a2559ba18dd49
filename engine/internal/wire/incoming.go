package wire

import "reflect"

// holdStep is how much a client may send before it is counted against the memory budget.
const holdStep = 256 << 10

// incoming is the memory of a client's command as it arrives, and of the
// arguments that it has sent ahead of COM_STMT_EXECUTE as long data.
type incoming struct {
	uncounted int
	releases  []func()
}

// received counts bytes that were read. If there is no room it tells the client,
// whose connection then ends, since the rest of the command is never read.
func (c *connection) received(bytes int) error {
	if c.session == nil { // A login is small.
		return nil
	}
	if c.incoming.uncounted += bytes; c.incoming.uncounted < holdStep {
		return nil
	}
	release, err := c.session.Hold(c.incoming.uncounted)
	if err != nil {
		_ = c.conn.WriteValue(clientError(err))
		_ = c.conn.Flush()
		return err
	}
	c.incoming = incoming{releases: append(c.incoming.releases, release)}
	return nil
}

// commandEnded gives back all but the long data that still waits.
func (c *connection) commandEnded() error {
	if len(c.incoming.releases) == 0 {
		return nil
	}
	for _, release := range c.incoming.releases {
		release()
	}
	c.incoming = incoming{}
	return c.received(c.longData())
}

// longData measures what go-mysql keeps by itself, with neither a hook nor an accessor.
func (c *connection) longData() (bytes int) {
	for _, statement := range reflect.ValueOf(c.conn).Elem().FieldByName("stmts").Seq2() {
		for _, argument := range statement.Elem().FieldByName("longData").Seq2() {
			bytes += argument.Cap()
		}
	}
	return bytes
}
