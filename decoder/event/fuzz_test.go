package event

import (
	"bytes"
	"hash/crc32"
	"math/rand/v2"
	"os"
	"runtime"
	"testing"

	"github.com/klauspost/compress/zstd"
)

func recorded(t testing.TB, folder string) []byte {
	t.Helper()
	log, err := os.ReadFile("../../tables/testdata/" + folder + "/binlog.000001")
	if err != nil {
		t.Fatal(err)
	}
	return log
}

// eachEvent reads as far as a log is sound.
func eachEvent(log []byte, do func(*Event)) error {
	file := bytes.NewReader(log)
	head, err := ReadHead(file, file.Size())
	if err != nil {
		return err
	}
	var r Reader
	for r.Reset(file, FirstOffset, file.Size(), head.Format); r.Next(); {
		do(&r.Event)
	}
	return r.Err()
}

func FuzzReader(f *testing.F) {
	f.Add(recorded(f, "small"))
	f.Add(recorded(f, "small-unchecked"))
	f.Fuzz(func(t *testing.T, log []byte) {
		end := int64(FirstOffset)
		err := eachEvent(log, func(e *Event) {
			if e.Offset != end {
				t.Fatalf("an event at %d follows one that ends at %d", e.Offset, end)
			}
			end = e.End
		})
		if err == nil && end != int64(len(log)) {
			t.Fatalf("a clean end at %d of %d", end, len(log))
		}
	})
}

// FuzzBody gives any bytes to the parser of each type of event.
func FuzzBody(f *testing.F) {
	for _, folder := range []string{"small", "outcomes-mariadb"} {
		if err := eachEvent(recorded(f, folder), func(e *Event) { f.Add(byte(e.Type), bytes.Clone(e.Body)) }); err != nil {
			f.Fatal(err)
		}
	}
	var payload Payload
	f.Fuzz(func(t *testing.T, typ byte, body []byte) {
		e := &Event{Type: Type(typ), Body: body}
		if info := Info(e, &Format{}); len(info) > 200+100*len(body) {
			t.Fatalf("%d bytes of info from %d", len(info), len(body))
		}
		if s := new(Statement); s.Parse(e) == nil {
			s.Session.Settings()
		}
		if e.Type == TransactionPayload && payload.Reset(e) == nil {
			for payload.Next() {
				if int(payload.Size) != HeaderSize+len(payload.Body) {
					t.Fatalf("an event of %d bytes has a body of %d", payload.Size, len(payload.Body))
				}
			}
		}
		if g, ok := ParseGTID(string(body)); ok && string(g.Append(nil)) != string(body) {
			t.Fatalf("%q reads as %s", body, g.Append(nil))
		}
	})
}

func TestOneChecksumOverARunFindsTheFirstDamagedEvent(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		var run []byte
		var starts []int
		for range 1 + random.IntN(20) {
			e := make([]byte, HeaderSize+random.IntN(300))
			le.PutUint32(e[SizeAt:], uint32(len(e)+checksumSize))
			starts, run = append(starts, len(run)), le.AppendUint32(append(run, e...), crc32.ChecksumIEEE(e))
		}
		if length, _ := wholeEvents(bytes.Clone(run), true); length != len(run) {
			t.Fatalf("%d of %d sound bytes pass", length, len(run))
		}
		// The same damage in two events must not cancel out.
		first := random.IntN(len(starts))
		for _, start := range starts[first:min(first+2, len(starts))] {
			run[start] ^= 1
		}
		if length, _ := wholeEvents(run, true); length != starts[first] {
			t.Fatalf("%d bytes pass, with damage at %d", length, starts[first])
		}
	}
}

func TestAPayloadCostsOnlyTheMemoryThatItReallyHolds(t *testing.T) {
	inner := make([]byte, 1000)
	le.PutUint32(inner[SizeAt:], 1<<32-1)
	encoder, err := zstd.NewWriter(nil)
	if err != nil {
		t.Fatal(err)
	}
	header := le.AppendUint64([]byte{2, 1, 0, 3, 9, 0xfe}, 60<<30)
	body := encoder.EncodeAll(inner, append(header, 0))

	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	var p Payload
	if err := p.Reset(&Event{Body: body}); err != nil || p.Next() || p.Err() == nil {
		t.Fatalf("Reset: %v; Err: %v", err, p.Err())
	}
	if runtime.ReadMemStats(&after); after.TotalAlloc-before.TotalAlloc > 8<<20 {
		t.Errorf("%d bytes allocated for a payload of %d", after.TotalAlloc-before.TotalAlloc, len(body))
	}
}
