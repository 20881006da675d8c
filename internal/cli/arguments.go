package cli

import (
	"fmt"
	"math/big"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"
)

// flagsFirst moves a command's flags ahead of its arguments, because urfave/cli stops reading flags
// at the first argument. Everything after "--" is an argument.
func flagsFirst(command *cli.Command, words []string) ([]string, error) {
	var flags, arguments []string
	for i := 0; i < len(words); i++ {
		word := words[i]
		if word == "--" {
			arguments = append(arguments, words[i+1:]...)
			break
		}
		if word == "-" || !strings.HasPrefix(word, "-") {
			arguments = append(arguments, word)
			continue
		}
		spelling, value, hasValue := strings.Cut(word, "=")
		name := strings.TrimLeft(spelling, "-")
		if slices.Contains(cli.HelpFlag.Names(), name) {
			// Alone, or urfave/cli takes the first argument for a help topic.
			return []string{"--help"}, nil
		}
		found := slices.IndexFunc(command.Flags, func(f cli.Flag) bool { return slices.Contains(f.Names(), name) })
		if found < 0 {
			return nil, usageErrorf(command, "%s has no flag %s", command.Name, spelling)
		}
		if _, isSwitch := command.Flags[found].(*cli.BoolFlag); isSwitch {
			flags = append(flags, word)
			continue
		}
		if !hasValue && i+1 < len(words) {
			i++
			value, hasValue = words[i], true
		}
		// An empty value, as from an unset shell variable, would silently mean the default.
		if value == "" && (!hasValue || !takesEmpty(command.Flags[found])) {
			return nil, usageErrorf(command, "%s needs a value that is not empty", spelling)
		}
		value, ok := inDecimal(command.Flags[found], value)
		if !ok {
			return nil, usageErrorf(command, "%s is %q; it must be a whole number", spelling, value)
		}
		flags = append(flags, spelling, value)
	}
	return slices.Concat(flags, []string{"--"}, arguments), nil
}

// inDecimal respells the value of an integer flag, because package flag reads 010 as octal.
func inDecimal(flag cli.Flag, value string) (string, bool) {
	switch flag.(type) {
	case *cli.IntFlag, *cli.Int64Flag, *cli.UintFlag, *cli.Uint64Flag:
		number, ok := new(big.Int).SetString(value, 10)
		if !ok {
			return value, false
		}
		return number.String(), true
	}
	return value, true
}

// takesEmpty holds for the one flag whose empty value has a meaning: eval's empty prompt.
func takesEmpty(flag cli.Flag) bool {
	generic, ok := flag.(*cli.GenericFlag)
	return ok && generic.Name == promptFlag
}

// wantArguments checks that a command was given one argument for each of names, and no more.
func wantArguments(c *cli.Context, names ...string) error {
	switch given := c.NArg(); {
	case given < len(names):
		return usageErrorf(c.Command, "%s needs %s", c.Command.Name, names[given])
	case given > len(names):
		return usageErrorf(c.Command, "unexpected argument %q", c.Args().Get(len(names)))
	}
	return nil
}

// atLeastOne reads a flag that counts something.
func atLeastOne(c *cli.Context, flag string) (int, error) {
	n := c.Int(flag)
	if n < 1 {
		return 0, fmt.Errorf("--%s is %d; it must be at least 1", flag, n)
	}
	return n, nil
}

func usageErrorf(command *cli.Command, format string, args ...any) error {
	return fmt.Errorf("%w; see `tipster %s --help`", fmt.Errorf(format, args...), command.Name)
}

func jsonFlag() cli.Flag {
	return switchFlag("json", "print the result as one JSON object")
}

func switchFlag(name, usage string) *cli.BoolFlag {
	return &cli.BoolFlag{Name: name, Usage: usage, DisableDefaultText: true}
}
