package budget

import (
	"errors"
	"strings"
	"testing"
)

func TestOnlyTheQueryPastTheLimitFails(t *testing.T) {
	b := New(100 << 20)
	large, releaseLarge := b.Begin(t.Context())
	small, releaseSmall := b.Begin(t.Context())
	defer releaseSmall()
	if err := Charge(large, 100<<20); err != nil {
		t.Fatal(err)
	}
	var exceeded *ExceededError
	if err := Charge(large, 1); !errors.As(err, &exceeded) || !strings.Contains(err.Error(), "--max-memory") {
		t.Fatalf("past the limit: %v", err)
	}
	if err := Charge(small, 1<<20); err != nil {
		t.Fatalf("a small query beside a large one: %v", err)
	}
	if err := Charge(small, 50<<20); err == nil || !strings.Contains(err.Error(), "other queries hold 100 MiB") {
		t.Fatalf("a second large query: %v", err)
	}
	releaseLarge()
	if err := Charge(small, 50<<20); err != nil {
		t.Fatalf("after the first ended: %v", err)
	}
}

func TestAccountClosedAfterItsQueryGivesBackNothingTwice(t *testing.T) {
	b := New(1 << 30)
	ctx, release := b.Begin(t.Context())
	var account Account
	for range 1000 {
		if err := account.Add(ctx, 1000); err != nil {
			t.Fatal(err)
		}
	}
	if b.used < 1000*1000-batch {
		t.Fatalf("charged %d", b.used)
	}
	release()
	account.Release(ctx)
	if b.used != 0 {
		t.Fatalf("%d bytes are held after the query", b.used)
	}
}

func TestDefaultLimitComesFromTheMachine(t *testing.T) {
	ctx, release := New(0).Begin(t.Context())
	defer release()
	if err := Charge(ctx, 16<<20); err != nil {
		t.Fatal(err)
	}
	if Charge(ctx, 1<<50) == nil {
		t.Fatal("a petabyte was granted")
	}
}
