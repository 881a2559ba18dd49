package wire

import (
	"slices"
	"testing"
)

func TestJSONArgumentsAreRespelledWhereverAReadEnds(t *testing.T) {
	// Statement 7 has two arguments. The byte 245 is the type JSON, and also part of the second one's value.
	execute := func(types string) string {
		return string(frame([]byte("\x00\x00\x00\x00\x17\x07\x00\x00\x00\x00\x01\x00\x00\x00\x00"+types+"\x02{}\xf5\xf5"), 0))
	}
	sent, want := execute("\x01\xf5\x00\x02\x00")+execute("\x00"), execute("\x01\xfd\x00\x02\x00")+execute("\x00")
	for size := 1; size <= len(sent); size++ {
		in, stream := &incoming{parameters: map[uint32]int{7: 2}}, []byte(sent)
		for piece := range slices.Chunk(stream, size) {
			in.follow(piece)
		}
		if string(stream) != want {
			t.Errorf("in reads of %d bytes: got %q", size, stream)
		}
	}
}
