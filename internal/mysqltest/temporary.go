package mysqltest

import "os"

// WithServer runs a server in a temporary folder for as long as use takes.
func WithServer(version Version, use func(*Server) error) error {
	dir, err := os.MkdirTemp("", "server")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	server, err := Launch(dir, version)
	if err != nil {
		return err
	}
	defer server.Kill()
	return use(server)
}
