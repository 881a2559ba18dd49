package remote

import (
	"net"
	"testing"
)

func TestAServerThatDiesDuringTheLoginIsUnreachableAndOneThatRefusesIsNot(t *testing.T) {
	packet := func(payload string) string { return string([]byte{byte(len(payload)), 0, 0, 0}) + payload }
	greeting := packet("\x0a8.4.2\x00\x01\x00\x00\x00saltsalt\x00\x00\x82\x21\x02\x00\x08\x00\x15" +
		"\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00saltsaltsalt\x00mysql_native_password\x00")
	for said, want := range map[string]bool{
		"": true, greeting[:20]: true, greeting: true,
		packet("\xff\x6a\x04Host is not allowed"): false, "SSH-2.0-other\r\n": false,
	} {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			t.Fatal(err)
		}
		go func() {
			defer listener.Close()
			if conn, err := listener.Accept(); err == nil {
				_, _ = conn.Write([]byte(said))
				_ = conn.Close()
			}
		}()
		if _, err := connect(t.Context(), Login{Address: listener.Addr().String(), User: "reader"}); err == nil || Unreachable(err) != want {
			t.Errorf("after %q: %v", said, err)
		}
	}
}
