package cache

import (
	"bytes"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"
)

func TestSealedFileReadsBackAtAnyOffset(t *testing.T) {
	path, seal := filepath.Join(t.TempDir(), "sealed"), NewSeal()
	file, err := seal.OpenFile(path, os.O_RDWR|os.O_CREATE)
	must(t, err)
	defer file.Close()
	text, random := bytes.Repeat([]byte("plain text "), 500), rand.New(rand.NewPCG(1, 2))
	for at := 0; at < len(text); {
		n, err := file.WriteAt(text[at:min(len(text), at+random.IntN(100))], int64(at))
		must(t, err)
		at += n
	}
	for range 200 {
		at := random.IntN(len(text))
		got := make([]byte, random.IntN(100))
		n, _ := file.ReadAt(got, int64(at))
		if !bytes.Equal(got[:n], text[at:min(len(text), at+len(got))]) {
			t.Fatalf("at %d: got %q", at, got[:n])
		}
	}
	for _, other := range []*Seal{nil, NewSeal()} {
		file, err := other.OpenFile(path, os.O_RDONLY)
		must(t, err)
		got := make([]byte, len(text))
		_, err = file.ReadAt(got, 0)
		must(t, err)
		must(t, file.Close())
		if bytes.Contains(got, []byte("plain")) {
			t.Error("the file can be read without its key")
		}
	}
}
