package cli

import (
	"embed"
	"regexp"
	"slices"
	"strings"
	"text/template"

	"github.com/urfave/cli/v2"

	"tipster/bench"
	"tipster/engine/store"
	"tipster/task"
	"tipster/teach"
	"tipster/verifier"
)

// completionScripts has a template for each shell, under the shell's name.
//
//go:embed completions
var completionScripts embed.FS

func shells() []string {
	files, _ := completionScripts.ReadDir("completions") // it is embedded
	var names []string
	for _, file := range files {
		names = append(names, file.Name())
	}
	return names
}

func (con console) completionCommand() *cli.Command {
	return &cli.Command{
		Name:      "completion",
		Usage:     "print the script that completes tipster's commands in a shell",
		UsageText: "tipster completion SHELL",
		Description: example("SHELL is one of "+list(shells())+". docs/install.md says how each loads it.",
			"tipster completion bash > tipster.bash"),
		Action: con.completion,
	}
}

func (con console) completion(c *cli.Context) error {
	if err := wantArguments(c, "a shell, one of "+list(shells())); err != nil {
		return err
	}
	shell := c.Args().First()
	if !slices.Contains(shells(), shell) {
		return usageErrorf(c.Command, "unknown shell %q; use one of %s", shell, list(shells()))
	}
	escape := strings.NewReplacer(`'`, `'\''`)
	if shell == "fish" {
		escape = strings.NewReplacer(`'`, `\'`, `\`, `\\`)
	}
	script, err := template.New(shell).Funcs(template.FuncMap{
		"quote": func(text string) string { return "'" + escape.Replace(text) + "'" },
		"join":  func(words []string) string { return strings.Join(words, " ") },
	}).ParseFS(completionScripts, "completions/"+shell)
	if err != nil {
		return err
	}
	var commands []completedCommand
	for _, command := range con.app().Commands {
		commands = append(commands, completeCommand(command))
	}
	return script.Execute(con.stdout, commands)
}

// offer is what a shell proposes for a value. A word that ends in "=" or ":" is only its start.
type offer struct {
	Words []string
	Files bool
}

type completedCommand struct {
	Name, Usage string
	Flags       []completedFlag
	Arguments   offer
}

type completedFlag struct {
	Name, Usage string
	Value       *offer // nil for a switch
}

func completeCommand(command *cli.Command) completedCommand {
	completed := completedCommand{Name: command.Name, Usage: command.Usage}
	if words := strings.Fields(command.UsageText); len(words) > 2 {
		completed.Arguments = offerFor(strings.Trim(words[2], "[]."))
	}
	for _, flag := range append(command.VisibleFlags(), cli.HelpFlag) {
		described := flag.(cli.DocGenerationFlag)
		f := completedFlag{Name: flag.Names()[0], Usage: strings.ReplaceAll(described.GetUsage(), "`", "")}
		if described.TakesValue() {
			f.Value = new(flagOffer(command, f.Name, described.GetUsage()))
		}
		completed.Flags = append(completed.Flags, f)
	}
	return completed
}

// offerFor goes by the word that stands for a value in the help.
func offerFor(placeholder string) offer {
	switch kind, _, _ := strings.Cut(placeholder, "."); kind {
	case "FILE", "FOLDER", "RUN", "STUDY":
		return offer{Files: true}
	case "M":
		return offer{append([]string{defaultModel, largerModel}, wrapped("random:", store.Shapes(), "")...), true}
	case strings.Join(teach.TuneMethods(), "|"):
		return offer{Words: teach.TuneMethods()}
	case "SHELL":
		return offer{Words: shells()}
	case "WORKLOAD":
		names := []string{bench.All}
		for _, workload := range bench.Workloads() {
			names = append(names, workload.Name)
		}
		return offer{Words: names}
	}
	return offer{}
}

func flagOffer(command *cli.Command, name, usage string) offer {
	switch {
	case name == "set":
		return offer{Words: wrapped("", settingKeys(command), "=")}
	case name == "preset":
		return offer{Words: []string{teach.PaperPreset}}
	case name == "task" && command.Name != "study": // whose tasks are its file's
		return offer{task.Names(), true}
	case name == "verifier":
		names := verifier.Names()
		for i, name := range names {
			names[i] = strings.SplitAfter(name, ":")[0]
		}
		return offer{Words: names}
	}
	_, rest, _ := strings.Cut(usage, "`")
	placeholder, rest, _ := strings.Cut(rest, "`")
	if known := offerFor(placeholder); known.Files {
		return known
	}
	return offer{Words: listedIn(rest)}
}

var (
	choiceList      = regexp.MustCompile(`^(?::|, such as) (.*)`)
	choiceSeparator = regexp.MustCompile(`,? or |, `)
	choiceWord      = regexp.MustCompile(`^([a-z][a-z0-9-]*)(?: for .*)?$`)
)

// listedIn finds the choices that a flag's help lists after its placeholder, as in ": a, b or c".
func listedIn(help string) (words []string) {
	if found := choiceList.FindStringSubmatch(help); found != nil {
		for _, item := range choiceSeparator.Split(found[1], -1) {
			if word := choiceWord.FindStringSubmatch(item); word != nil {
				words = append(words, word[1])
			}
		}
	}
	return words
}

// settingKeys are those that a command's --set takes.
func settingKeys(command *cli.Command) []string {
	switch command.Name {
	case "teach", "tune", "eval", "study":
		return teach.Keys()
	case "apply":
		return applySettings
	case "score":
		return scoreSettings
	}
	return slices.DeleteFunc(teach.Keys(), func(key string) bool {
		return key != "precision" && !slices.ContainsFunc(engineFlags(), func(f cli.Flag) bool { return f.Names()[0] == key })
	})
}

func wrapped(before string, words []string, after string) []string {
	all := make([]string, len(words))
	for i, word := range words {
		all[i] = before + word + after
	}
	return all
}
