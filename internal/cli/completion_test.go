package cli

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"tipster/teach"
)

// Each shell is typed at through a terminal. Its tipster writes down the words that it is given.
func TestCompletionInTheShells(t *testing.T) {
	typed := [][2]string{
		{"tea\t--dry\t", "teach|--dry-run"},
		{"teach --meth\tper-\t", "teach|--method|per-problem"},
		{"teach --method=refl\t", "teach|--method=reflect"},
		{"teach --task countd\t--verifier rou\t", "teach|--task|countdown|--verifier|rouge"},
		{"teach --verifier exe\tcat", "teach|--verifier|exec:cat"},
		{"teach --set learning_ra\t0.1 --js\t", "teach|--set|learning_rate=0.1|--json"},
		{"teach --student random:tiny-ll\t", "teach|--student|random:tiny-llama"},
		{"teach --data zeb\t", "teach|--data|zebra rows.csv"},
		{"teach --data=zeb\t", "teach|--data=zebra rows.csv"},
		{"teach --task zeb\t", "teach|--task|zebra rows.csv"},
		{"teach --budget zeb\t", "teach|--budget|zeb"},
		{"score --json zeb\t", "score|--json|zebra rows.csv"},
		{"doctor --set pre\tf32", "doctor|--set|precision=f32"},
		{"eval --split val\t", "eval|--split|validation"},
		{"bench labe\t", "bench|labels"},
		{"completion fi\t", "completion|fish"},
	}
	const recorder = `tipster() { local IFS='|'; echo "$*" >>typed; }`
	for shell, how := range map[string]struct{ start, setup string }{
		"bash": {"bash --norc -i", recorder + "; source ./script"},
		"zsh":  {"zsh -f -i", recorder + "; autoload compinit; compinit -D -u; source ./script"},
		"fish": {"fish -i", `function tipster; string join -- '|' $argv >>typed; end; source ./script`},
	} {
		t.Run(shell, func(t *testing.T) {
			for _, program := range []string{shell, "script"} {
				if _, err := exec.LookPath(program); err != nil {
					t.Skipf("%s is not installed", program)
				}
			}
			dir := filepath.Dir(writeFile(t, "zebra rows.csv", ""))
			if err := os.WriteFile(filepath.Join(dir, "script"), []byte(tipster(t, "completion", shell).succeeds().stdout), 0o600); err != nil {
				t.Fatal(err)
			}
			keys, want := how.setup+"\n", ""
			for _, line := range typed {
				keys, want = keys+"tipster "+line[0]+"\n", want+line[1]+"\n"
			}
			screen := typeAt(t, dir, how.start, keys+"exit\n")
			if got := readFile(t, filepath.Join(dir, "typed")); got != want {
				t.Errorf("got:\n%s\nwant:\n%s\nscreen: %q", got, want, screen)
			}
		})
	}
}

func typeAt(t *testing.T, dir, shell, keys string) (screen []byte) {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	// Without this folder, fish would first index every manual page.
	if err := os.MkdirAll(filepath.Join(dir, ".local/share/fish/generated_completions"), 0o700); err != nil {
		t.Fatal(err)
	}
	terminal := exec.CommandContext(ctx, "script", "-qec", shell, "/dev/null")
	terminal.Dir, terminal.Stdin = dir, strings.NewReader(keys)
	terminal.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + dir, "TERM=dumb"}
	screen, err := terminal.CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %q", err, screen)
	}
	return screen
}

func TestCompletionOffersWhatTheCommandsTake(t *testing.T) {
	offered := map[string][]string{}
	for _, command := range (console{}).app().Commands {
		offered[command.Name] = completeCommand(command).Arguments.Words
		for _, flag := range completeCommand(command).Flags {
			if flag.Value != nil {
				offered[command.Name+" --"+flag.Name] = flag.Value.Words
			}
		}
	}
	for flag, want := range map[string][]string{
		"tune":              teach.TuneMethods(),
		"teach --method":    teach.Methods(),
		"teach --placement": {"system", "user", "each", "raw"},
		"teach --device":    {"auto", "cpu", "cuda"},
		"teach --budget":    nil,
		"eval --split":      {"train", "validation", "test", "fresh", "all"},
	} {
		if !slices.Equal(offered[flag], want) {
			t.Errorf("%s offers %q, want %q", flag, offered[flag], want)
		}
	}
	for _, key := range offered["pull --set"] {
		if refusal := tipster(t, "pull", "absent.gguf", "--set", key+"1").stderr; strings.Contains(refusal, "no setting") {
			t.Error(refusal)
		}
	}
	tipster(t, "completion").fails("needs a shell", "bash, fish, zsh")
	tipster(t, "completion", "../app.go").fails("unknown shell")
}
