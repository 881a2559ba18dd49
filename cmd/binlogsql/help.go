package main

import (
	"fmt"
	"runtime/debug"
	"strings"

	"github.com/spf13/pflag"
)

// version is set by the linker in a release.
var version string

func buildVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok && version == "" {
		return info.Main.Version
	}
	return version
}

func overview() string {
	var text strings.Builder
	text.WriteString("binlogsql answers SQL over MySQL binary logs, where they lie.\n\n")
	text.WriteString("Usage: binlogsql COMMAND [flags] SOURCE...\n\nCommands:\n")
	for _, c := range commands {
		fmt.Fprintf(&text, "  %-12s%s\n", c.name, c.summary)
	}
	text.WriteString("\n" + sourceHelp + "\n\nTry:\n  binlogsql query /var/lib/mysql\n  binlogsql query --help\n  binlogsql --version")
	return text.String()
}

func (c command) help(flags *pflag.FlagSet) string {
	sections := []string{"Usage: binlogsql " + c.name + " " + c.arguments, c.about}
	if strings.Contains(c.arguments, "SOURCE") {
		sections = append(sections, sourceHelp)
	}
	sections = append(sections, "Examples:\n  "+strings.Join(c.examples, "\n  "))
	if flags.HasFlags() {
		usages := strings.ReplaceAll(flags.FlagUsagesWrapped(80), "[=true|false]", "             ")
		sections = append(sections, "Flags:\n"+strings.TrimRight(usages, "\n"))
	}
	return strings.Join(sections, "\n\n")
}
