package fault

import (
	"errors"
	"fmt"
	"io"
	"log/slog"
	"strings"
	"testing"
)

func divide(a, b int) int { return a / b }

func TestARecoveredPanicLeavesItsStackInTheLog(t *testing.T) {
	var log strings.Builder
	defer slog.SetDefault(slog.Default())
	slog.SetDefault(slog.New(slog.NewTextHandler(&log, nil)))
	err := func() (err error) {
		defer Catch(&err)
		return fmt.Errorf("the quotient is %d", divide(1, 0))
	}()
	if !errors.Is(err, ErrInternal) || !strings.Contains(err.Error(), "divide by zero") {
		t.Errorf("got %v", err)
	}
	if !strings.Contains(log.String(), "fault.divide") {
		t.Errorf("the log does not name the function that panicked: %s", log.String())
	}
}

func TestAFailedReadIsNeverTheEnd(t *testing.T) {
	for _, err := range []error{io.EOF, fmt.Errorf("binlog.000001: %w", io.EOF)} {
		if got := OfRead(err); errors.Is(got, io.EOF) || !strings.HasPrefix(got.Error(), err.Error()) {
			t.Errorf("%v became %v", err, got)
		}
	}
}
