package session

import (
	"errors"
	"strconv"
	"strings"
	"testing"

	"github.com/go-mysql-org/go-mysql/mysql"

	"github.com/binlogsql/binlogsql/engine/internal/exec"
	"github.com/binlogsql/binlogsql/internal/vector"
)

func numberLines() exec.Format {
	return func(dst []byte, columns []*vector.Vector, rows []int32) ([]byte, int, error) {
		for _, row := range rows {
			dst = append(strconv.AppendInt(dst, columns[0].Words[row], 10), '\n')
		}
		return dst, len(rows), nil
	}
}

// encodeLines reads some rows with Next, and the rest with Encode.
func encodeLines(t *testing.T, s *Session, text string, skipped int) (output string, blocks int, count int64, err error) {
	rows, err := s.Query(t.Context(), text)
	if err != nil {
		t.Fatal(err)
	}
	for range skipped {
		rows.Next()
	}
	var all []byte
	count, err = rows.Encode(numberLines, func(block []byte) error {
		all = append(all, block...)
		blocks++
		return nil
	})
	return string(all), blocks, count, err
}

func TestEncodeEmitsEveryRowThatNextHasNotTaken(t *testing.T) {
	s := newFixture(t).session(t)
	for _, skipped := range []int{0, 1, vector.BatchRows, 3000} {
		output, blocks, count, err := encodeLines(t, s, "SELECT n FROM endless LIMIT 50000", skipped)
		if err != nil || count != int64(50000-skipped) || strings.Count(output, "\n") != int(count) || blocks > 50000/vector.BatchRows+1 ||
			!strings.HasPrefix(output, strconv.Itoa(skipped+1)+"\n") || !strings.HasSuffix(output, "\n49999\n50000\n") {
			t.Errorf("after %d rows: got %d rows in %d blocks, %v", skipped, count, blocks, err)
		}
		expect(t, s, "SELECT FOUND_ROWS()", "50000")
	}
}

func TestEncodeEmitsTheRowsBeforeAnErrorAndReturnsIt(t *testing.T) {
	output, _, _, err := encodeLines(t, newFixture(t).session(t), "SELECT n FROM broken", 0)
	if output != "1\n" || codeOf(err) != mysql.ER_INTERNAL_ERROR {
		t.Errorf("got %q, %v", output, err)
	}
}

func TestEncodeAssignsTheLastRowsValue(t *testing.T) {
	s := newFixture(t).session(t)
	if output, _, _, err := encodeLines(t, s, "SELECT @last := n FROM three", 0); output != "1\n2\n3\n" || err != nil {
		t.Errorf("got %q, %v", output, err)
	}
	expect(t, s, "SELECT @last", "3")
}

func TestEncodeStopsWhenEmitFails(t *testing.T) {
	f := newFixture(t)
	rows, err := f.session(t).Query(t.Context(), "SELECT n FROM endless")
	if err != nil {
		t.Fatal(err)
	}
	full := errors.New("the disk is full")
	if _, err := rows.Encode(numberLines, func([]byte) error { return full }); !errors.Is(err, full) || f.Unclosed() != 0 {
		t.Errorf("got %v with %d open scans", err, f.Unclosed())
	}
}
