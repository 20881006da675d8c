package cli

import (
	"io"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/urfave/cli/v2"
)

// parse reads a command line as Run does, and gives the command that it would carry out.
func parse(t *testing.T, words ...string) (parsed *cli.Context, err error) {
	t.Helper()
	app := console{stdout: &output{to: io.Discard}}.app()
	command := app.Command(words[0])
	if command == nil {
		t.Fatalf("there is no command %q", words[0])
	}
	command.Action = func(c *cli.Context) error { parsed = c; return nil }
	rest, err := flagsFirst(command, words[1:])
	if err == nil {
		err = app.RunContext(t.Context(), append([]string{"tipster", words[0]}, rest...))
	}
	return parsed, err
}

func TestEveryHelpHasAnExampleThatParses(t *testing.T) {
	names := []string{""}
	for _, command := range (console{}).app().Commands {
		names = append(names, command.Name)
	}
	exampleLine := regexp.MustCompile(`(?m)^ +tipster (.*?)(?: > \S+)?$`)
	for _, name := range names {
		t.Run(name, func(t *testing.T) {
			_, examples, _ := strings.Cut(tipster(t, strings.Fields(name+" --help")...).succeeds("Example:").stdout, "Example:")
			lines := exampleLine.FindAllStringSubmatch(examples, -1)
			if len(lines) == 0 {
				t.Fatalf("no command line follows the heading:%s", examples)
			}
			for _, line := range lines {
				split, err := exec.CommandContext(t.Context(), "sh", "-fc", `printf '%s\n' `+line[1]).Output()
				if err != nil {
					t.Fatalf("a shell cannot read %s: %v", line[1], err)
				}
				words := strings.Split(strings.TrimSuffix(string(split), "\n"), "\n")
				if parsed, err := parse(t, words...); err != nil || parsed == nil || name != "" && words[0] != name {
					t.Errorf("tipster %s: %v", line[1], err)
				}
			}
		})
	}
}

func TestIntegerFlagsAreDecimal(t *testing.T) {
	for _, command := range (console{}).app().Commands {
		for _, flag := range command.Flags {
			switch flag.(type) {
			case *cli.IntFlag, *cli.Uint64Flag:
			default:
				continue
			}
			name := flag.Names()[0]
			for text, want := range map[string]string{"010": "10", "09": "9", "0": "0"} {
				if c, err := parse(t, command.Name, "--"+name, text); err != nil || c.String(name) != want {
					t.Errorf("%s --%s %s is not read as %s: %v", command.Name, name, text, want, err)
				}
			}
			tipster(t, command.Name, "--"+name+"=0x10").fails("--" + name + ` is "0x10"; it must be a whole number`)
		}
	}
}
