// Package coprocess talks to a long-lived program that answers each line it reads with one line.
package coprocess

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"os/exec"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

const (
	maxLineBytes = 1 << 20
	exitGrace    = time.Second // for a program to end by itself once its input has
)

var errSurplus = errors.New("it wrote more lines than it was sent; anything but the answers belongs on standard error")

// Process is a running program. It is not safe for concurrent use.
type Process struct {
	command       *exec.Cmd
	stdin, stdout *os.File
	answers       *bufio.Reader
	stderr        tail
	exited        chan struct{}
	patience      time.Duration
}

// Start runs a shell command, which may then be silent for as long as patience before each answer.
func Start(command string, patience time.Duration) (*Process, error) {
	p := &Process{command: exec.Command("/bin/sh", "-c", command), exited: make(chan struct{}), patience: patience}
	childIn, stdin, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer childIn.Close()
	stdout, childOut, err := os.Pipe()
	if err != nil {
		stdin.Close()
		return nil, err
	}
	defer childOut.Close()
	p.stdin, p.stdout, p.answers = stdin, stdout, bufio.NewReaderSize(stdout, maxLineBytes)
	p.command.Stdin, p.command.Stdout, p.command.Stderr = childIn, childOut, &p.stderr
	p.command.Env = append(os.Environ(), "PYTHONUNBUFFERED=1")
	p.command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} // so that its children can be ended with it
	p.command.WaitDelay = exitGrace / 4
	if err := p.command.Start(); err != nil {
		stdin.Close()
		stdout.Close()
		return nil, err
	}
	go func() {
		_ = p.command.Wait() // ProcessState tells how it ended
		p.killGroup()
		close(p.exited)
	}()
	return p, nil
}

// Exchange sends count lines, without waiting for answers, and passes each answer to receive.
// After an error, its own or receive's, the process is ended and must not be used again.
func (p *Process) Exchange(ctx context.Context, lines iter.Seq[string], count int, receive func(answer []byte) error) error {
	if p.hasSurplus() {
		return p.fail(errSurplus)
	}
	defer context.AfterFunc(ctx, func() { p.stdout.Close() })()
	sent := make(chan struct{})
	go func() {
		defer close(sent)
		p.send(lines)
	}()
	var err error
	for i := 0; i < count && err == nil; i++ {
		var answer []byte
		if answer, err = p.answer(); err == nil {
			err = receive(answer)
		}
	}
	if err == nil && p.hasSurplus() {
		err = errSurplus
	}
	if err == nil {
		select {
		case <-sent:
		case <-time.After(exitGrace):
			err = errors.New("it answered lines that it had not read")
		}
	}
	if ctx.Err() != nil {
		err = ctx.Err()
	}
	if err != nil {
		err = p.fail(err)
	}
	<-sent
	return err
}

// send stops at a failed write and reports nothing: the missing answer says more.
func (p *Process) send(lines iter.Seq[string]) {
	writer := bufio.NewWriterSize(p.stdin, 1<<16)
	for line := range lines {
		if _, err := writer.WriteString(line + "\n"); err != nil {
			return
		}
	}
	writer.Flush()
}

func (p *Process) answer() ([]byte, error) {
	if err := p.stdout.SetReadDeadline(time.Now().Add(p.patience)); err != nil {
		return nil, err
	}
	line, err := p.answers.ReadSlice('\n')
	switch {
	case err == nil, errors.Is(err, io.EOF) && len(line) > 0:
		return line, nil
	case errors.Is(err, bufio.ErrBufferFull):
		return nil, errors.New("it wrote a line of more than 1 MiB")
	case errors.Is(err, os.ErrDeadlineExceeded):
		return nil, fmt.Errorf("it gave no answer for %v; it must answer each line as it reads it, and flush its output after each", p.patience)
	case errors.Is(err, io.EOF) && p.awaitExit():
		return nil, fmt.Errorf("it ended (%v) without answering", p.command.ProcessState)
	case errors.Is(err, io.EOF):
		return nil, errors.New("it closed its output without answering")
	}
	return nil, err
}

// hasSurplus looks for output that answers nothing, which would pair every later answer with the wrong line.
func (p *Process) hasSurplus() bool {
	pending := []unix.PollFd{{Events: unix.POLLIN}}
	if pipe, err := p.stdout.SyscallConn(); err == nil {
		_ = pipe.Control(func(fd uintptr) { // a closed pipe has no surplus
			pending[0].Fd = int32(fd)
			_, _ = unix.Poll(pending, 0)
		})
	}
	return p.answers.Buffered() > 0 || pending[0].Revents&unix.POLLIN != 0
}

func (p *Process) fail(cause error) error {
	p.kill()
	if last := p.stderr.String(); last != "" {
		return fmt.Errorf("%w; its standard error ends:\n%s", cause, last)
	}
	return cause
}

// Close ends the program's input, gives it a moment to finish, and then ends it and its children.
func (p *Process) Close() error {
	if p.hasSurplus() {
		return p.fail(errSurplus)
	}
	p.stdin.Close()
	p.awaitExit()
	p.kill()
	return nil
}

func (p *Process) awaitExit() bool {
	select {
	case <-p.exited:
		return true
	case <-time.After(exitGrace):
		return false
	}
}

func (p *Process) kill() {
	select {
	case <-p.exited: // its number may by now be another process's
	default:
		p.killGroup()
		<-p.exited
	}
	p.stdin.Close()
	p.stdout.Close()
}

func (p *Process) killGroup() { _ = syscall.Kill(-p.command.Process.Pid, syscall.SIGKILL) }
