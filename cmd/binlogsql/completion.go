package main

import (
	"context"
	"strings"

	"github.com/spf13/pflag"

	"github.com/binlogsql/binlogsql/cmd/binlogsql/internal/console"
)

// choicesKey is the annotation that lists the values of a flag.
const choicesKey = "choices"

// The scripts only pass on the words typed so far, so they outlive upgrades. When
// nothing comes back, they complete a file name.
const (
	bashCompletion = `_binlogsql() {
  COMPREPLY=($(binlogsql completion words -- "${COMP_WORDS[@]:1:COMP_CWORD}"))
}
complete -o default -F _binlogsql binlogsql`

	zshCompletion = `#compdef binlogsql
_binlogsql() {
  local -a found
  found=($(binlogsql completion words -- "${(@)words[2,CURRENT]}"))
  if (( $#found )); then compadd -a found; else _files; fi
}
if [[ $funcstack[1] == _binlogsql ]]; then _binlogsql; else compdef _binlogsql binlogsql; fi`

	fishCompletion = `function __binlogsql_words
  set -l typed (commandline -opc)
  set -l current (commandline -ct)
  set -e typed[1]
  binlogsql completion words -- $typed "$current" | string match -r '.+'
end
complete -c binlogsql -f -n '__binlogsql_words >/dev/null' -a '(__binlogsql_words)'`
)

func init() {
	register(command{
		name: "completion", rank: 100,
		summary:   "Print a script that completes commands and flags",
		arguments: "bash|zsh|fish",
		about:     "Prints a script with which a shell completes binlogsql's commands and flags.",
		examples: []string{
			`eval "$(binlogsql completion bash)"   # in ~/.bashrc`,
			`eval "$(binlogsql completion zsh)"    # in ~/.zshrc, after compinit`,
			`binlogsql completion fish | source    # in ~/.config/fish/config.fish`,
		},
		declare: func(*pflag.FlagSet) action { return printCompletion },
	})
}

func printCompletion(_ context.Context, con *console.Console, arguments []string) error {
	if len(arguments) > 1 && arguments[0] == "words" {
		last := len(arguments) - 1
		var found []string
		for _, word := range nextWords(arguments[1:last], arguments[last]) {
			if strings.HasPrefix(word, arguments[last]) {
				found = append(found, word)
			}
		}
		return printLine(con, strings.Join(found, "\n"))
	}
	switch strings.Join(arguments, " ") {
	case "bash":
		return printLine(con, bashCompletion)
	case "zsh":
		return printLine(con, zshCompletion)
	case "fish":
		return printLine(con, fishCompletion)
	}
	return usagef("name one shell: bash, zsh or fish")
}

// nextWords lists what may follow the words typed, apart from file names.
func nextWords(typed []string, current string) (words []string) {
	if len(typed) == 0 || len(typed) == 1 && typed[0] == "help" {
		return append(commandNames(), "--help", "--version")
	}
	c, err := findCommand(typed[0])
	if err != nil {
		return nil
	}
	if c.name == "completion" {
		return strings.Split(c.arguments, "|")
	}
	flags, _ := c.flags()
	previous, isFlag := strings.CutPrefix(typed[len(typed)-1], "--")
	if flag := flags.Lookup(previous); isFlag && flag != nil && flag.NoOptDefVal == "" {
		return flag.Annotations[choicesKey]
	}
	if strings.HasPrefix(current, "-") {
		for _, name := range append(flagNames(flags), "help") {
			words = append(words, "--"+name)
		}
	}
	return words
}
