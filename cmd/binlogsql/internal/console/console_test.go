//go:build unix

package console

import (
	"bufio"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/creack/pty"
)

func TestVisibleSpellsOutWhatATerminalObeys(t *testing.T) {
	got := string(AppendVisible(nil, []byte("é\x1b[2J\r\x7f\u009b\u202e\u2066\xff\ufffd\t日\n")))
	if want := `é\u001B[2J\u000D\u007F\u009B\u202E\u2066\xFF` + "\ufffd\t日\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func scratchFile(t *testing.T) *os.File {
	file, err := os.Create(filepath.Join(t.TempDir(), "out"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { file.Close() })
	return file
}

func TestMessagesCannotForgeOthersAndFilesGetNoBar(t *testing.T) {
	t.Parallel()
	file := scratchFile(t)
	c := New(file, file)
	end := c.Working()
	time.Sleep(barDelay + 2*barRefresh)
	c.Warn("table \x1b[2J\nerror: forged")
	end()
	got, _ := os.ReadFile(file.Name())
	if want := "warning: table \\u001B[2J\n  error: forged\n"; string(got) != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestBarAppearsAfterASecondAndMakesWayForResults(t *testing.T) {
	t.Parallel()
	screen, terminal, err := pty.Open()
	if err != nil {
		t.Skip(err)
	}
	defer screen.Close()
	c := New(terminal, terminal)
	began := time.Now()
	defer c.Working()()
	c.Progress(1e9, 4e9)

	reader := bufio.NewReader(screen)
	bar, _ := reader.ReadString('s')
	if !strings.HasPrefix(bar, "\r[=======>    ") || !strings.Contains(bar, "25%, ") || time.Since(began) < time.Second {
		t.Errorf("after %v: %q", time.Since(began), bar)
	}
	_, _ = c.Write([]byte("row"))
	time.Sleep(2 * barRefresh)
	terminal.Close()
	rest, _ := io.ReadAll(reader)
	if want := "\r" + strings.Repeat(" ", len(bar)-1) + "\rrow"; !strings.HasSuffix(string(rest), want) {
		t.Errorf("the bar was not erased for good: %q", rest)
	}
}
