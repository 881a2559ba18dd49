package decoder

import (
	"fmt"
	"strings"
	"testing"
)

func TestAWorkersPanicReachesTheCaller(t *testing.T) {
	defer func() {
		if report := fmt.Sprint(recover()); !strings.Contains(report, "out of luck") {
			t.Error(report)
		}
	}()
	each(4, 4, func(int) { panic("out of luck") })
}
