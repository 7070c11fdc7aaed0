package main

import (
	"fmt"
	"strings"

	"github.com/urfave/cli/v2"
)

func completionCommand() *cli.Command {
	o := newOptions()
	return &cli.Command{
		Name:      "completion",
		Usage:     "print a script that completes commands and flags in your shell",
		ArgsUsage: "bash|zsh|fish",
		Description: `eval "$(canvas completion bash)"
canvas completion fish > ~/.config/fish/completions/canvas.fish`,
		HideHelpCommand: true,
		OnUsageError:    onUsageError,
		Flags:           only(o.flags(), "config", "json", "seed"),
		Before:          func(c *cli.Context) error { return configureWithArgument(c, "shell: bash, zsh or fish", &o.config) },
		Action: func(c *cli.Context) error {
			script, err := completion(c.App, c.Args().First())
			if err != nil {
				return err
			} else if o.json {
				return printJSON(map[string]string{"script": script})
			}
			_, err = fmt.Print(script)
			return err
		},
	}
}

// completion returns a script that holds every name. The library's own for bash and zsh
// run the unfinished line to ask for them, and after a "--" that starts the command.
func completion(app *cli.App, shell string) (string, error) {
	switch shell {
	case "bash":
		return bashCompletion(app), nil
	case "zsh":
		return "(( $+functions[compdef] )) || { autoload -U compinit && compinit }\nautoload -U bashcompinit && bashcompinit\n" + bashCompletion(app), nil
	case "fish":
		script, err := app.ToFishCompletion()
		return strings.ReplaceAll(script, " -f -l ", " -l "), err // -f would stop a flag's value from being a file
	}
	return "", usagef("no completion for %q; there are bash, zsh and fish", shell)
}

func bashCompletion(app *cli.App) string {
	var names, cases []string
	for _, command := range app.VisibleCommands() {
		names = append(names, command.Name)
		cases = append(cases, fmt.Sprintf("    %s) names='%s' ;;\n", command.Name, flagNames(command.VisibleFlags())))
	}
	return fmt.Sprintf(`_canvas() {
  local word=${COMP_WORDS[COMP_CWORD]} names=
  if ((COMP_CWORD == 1)); then
    names='%s %s'
  elif [[ $word == -* ]]; then
    case ${COMP_WORDS[1]} in
%s    esac
  fi
  COMPREPLY=($(compgen -W "$names" -- "$word"))
}
complete -o default -F _canvas canvas
`, strings.Join(names, " "), flagNames(app.VisibleFlags()), strings.Join(cases, ""))
}

func flagNames(flags []cli.Flag) string {
	names := make([]string, len(flags))
	for i, flag := range flags {
		names[i] = "--" + flag.Names()[0]
	}
	return strings.Join(names, " ")
}
