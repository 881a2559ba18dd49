package main

import (
	"strings"
	"testing"

	"github.com/spf13/pflag"
)

func TestNoFlagOfAnyCommandLosesAValue(t *testing.T) {
	for _, c := range commands {
		declared, _ := c.flags()
		declared.VisitAll(func(flag *pflag.Flag) {
			values := [2]string{"1", "2"}
			if choices := flag.Annotations[choicesKey]; choices != nil {
				values = [2]string(choices)
			} else if flag.Value.Type() == "bool" {
				values[1] = "0"
			}
			flags, _ := c.flags()
			err := parseFlags(flags, []string{"--" + flag.Name + "=" + values[0], "--" + flag.Name + "=" + values[1]})
			kept, _ := flags.GetStringArray(flag.Name)
			if strings.Contains(flag.Usage, "may be repeated") {
				if err != nil || len(kept) != 2 {
					t.Errorf("%s --%s keeps %q: %v", c.name, flag.Name, kept, err)
				}
			} else if err == nil || !strings.Contains(err.Error(), "give one --"+flag.Name) {
				t.Errorf("%s --%s twice: %v", c.name, flag.Name, err)
			}
		})
	}
}
