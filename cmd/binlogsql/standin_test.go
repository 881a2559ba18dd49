package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/pflag"
	"vitess.io/vitess/go/vt/sqlparser"
)

// inManual is the value of asProgram for a command from the manual.
const inManual = "manual"

// isPlaceholder tells an address or a path on the reader's machine from what a checkout has or the page has made.
func isPlaceholder(argument string) bool {
	if _, path, named := strings.Cut(argument, "="); named {
		argument = path
	}
	if argument == "-" || strings.HasPrefix(argument, "examples/") {
		return false
	}
	_, err := os.Stat(argument)
	return err != nil || !filepath.IsLocal(argument)
}

// standIn fits a command from the manual to the checkout. examples/shop stands for any placeholder
// source, and output stays in the working directory. A command that needs another placeholder,
// or would never end, exits here, once its flags and SQL have been parsed.
func standIn() {
	if len(os.Args) < 2 {
		return
	}
	c, err := findCommand(os.Args[1])
	if err != nil || !strings.Contains(c.arguments, "SOURCE") {
		return
	}
	flags, _ := c.flags()
	args, runnable := []string{os.Args[0], c.name}, c.name != "serve"
	var statements []string
	err = flags.ParseAll(os.Args[2:], func(flag *pflag.Flag, value string) error {
		kind, _ := pflag.UnquoteUsage(flag)
		switch {
		case flag.Name == "out":
			value = filepath.Base(value)
		case flag.Name == "execute":
			statements = append(statements, value)
		case flag.Name == "follow", flag.Name == "target", (kind == "FILE" || kind == "TABLE") && isPlaceholder(value):
			runnable = false
		}
		args = append(args, "--"+flag.Name+"="+value)
		return flags.Set(flag.Name, value)
	})
	if err != nil {
		return // The program says what is wrong.
	}
	for i, source := range flags.Args() {
		if isTable := i == 0 && strings.HasPrefix(c.arguments, "TABLE"); !isTable && isPlaceholder(source) {
			source = "examples/shop"
		}
		if !slices.Contains(args, source) {
			args = append(args, source)
		}
	}
	if os.Args = args; runnable {
		return
	}
	for _, statement := range statements {
		if _, err := sqlparser.NewTestParser().Parse(statement); err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(exitFailure)
		}
	}
	os.Exit(0)
}
