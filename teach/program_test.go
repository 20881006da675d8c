package teach

import (
	"os"
	"testing"
)

func TestAChangedVerifierProgramIsNamed(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, c := range []struct{ command, file, code string }{
		{"python3 -u check.py --log log.txt", "check.py", "pass"},
		{`tee log.txt|node "my check.js"`, "my check.js", "1"},
		{"sh check 2>>log.txt", "check", "#!/bin/sh"},
		{"./compiled log.txt", "compiled", "\x7fELF"},
	} {
		write := func(name, text string) { must(t, os.WriteFile(name, []byte(text), 0o600)) }
		s := newScene(t, "steps=0", "test_rows=8", "select=false")
		s.Task.VerifierName = "exec:" + c.command
		write(c.file, c.code+"\n")
		write("log.txt", "a line")
		s.run(t)

		write(c.file, c.code+"\r\n")
		write("log.txt", "another line")
		if !s.run(t).Stored {
			t.Errorf("%s: the run was done again", c.command)
		}
		write(c.file, c.code+"\nmore")
		_, err := Stored(s.Config)
		wantError(t, err, "the verifier's program has changed")
	}
}
