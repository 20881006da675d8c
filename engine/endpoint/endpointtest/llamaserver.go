package endpointtest

import (
	"bytes"
	"net"
	"net/http"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"
	"time"
)

// LlamaServer starts the llama-server under third_party on a GGUF file, and gives its URL. The test
// is skipped if the program is not there.
func LlamaServer(t testing.TB, model string, flags ...string) string {
	t.Helper()
	_, here, _, _ := runtime.Caller(0)
	program, err := exec.LookPath(filepath.Join(filepath.Dir(here), "../../../third_party/native/bin/llama-server"))
	if err != nil {
		t.Skipf("this test needs llama-server: %v", err)
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	address := listener.Addr().String()
	_ = listener.Close() // it was only to find a free port
	host, port, _ := net.SplitHostPort(address)

	var log bytes.Buffer
	server := exec.CommandContext(t.Context(), program, append([]string{"--model", model, "--host", host, "--port", port, "--threads", "1", "--no-warmup"}, flags...)...)
	server.Stdout, server.Stderr = &log, &log
	if err := server.Start(); err != nil {
		t.Fatal(err)
	}
	ended := make(chan struct{})
	go func() { _ = server.Wait(); close(ended) }()
	t.Cleanup(func() { <-ended })
	for {
		select {
		case <-ended:
			t.Fatalf("llama-server ended:\n%s", &log)
		case <-time.After(50 * time.Millisecond):
		}
		if response, err := http.Get("http://" + address + "/health"); err == nil {
			if response.Body.Close(); response.StatusCode == http.StatusOK {
				return "http://" + address
			}
		}
	}
}
