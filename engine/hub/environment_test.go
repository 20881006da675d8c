package hub

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func TestFromEnvironment(t *testing.T) {
	home := t.TempDir()
	t.Setenv("HOME", home)
	for _, variable := range strings.Fields("HF_HOME HF_HUB_CACHE HF_TOKEN HF_TOKEN_PATH HF_ENDPOINT HF_HUB_OFFLINE HF_HUB_DOWNLOAD_TIMEOUT XDG_CACHE_HOME") {
		t.Setenv(variable, "")
	}
	if err := os.WriteFile(filepath.Join(home, "token"), []byte("saved\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	// Each variable stays set, and overrides those before it.
	for _, c := range []struct {
		variable, value string
		holds           func(*Client) bool
	}{
		{"HF_HUB_OFFLINE", "0", func(c *Client) bool {
			return !c.Offline && c.CacheDir == home+"/.cache/huggingface/hub" && c.Token == ""
		}},
		{"XDG_CACHE_HOME", "/xdg", func(c *Client) bool { return c.CacheDir == "/xdg/huggingface/hub" }},
		{"HF_HOME", "~/", func(c *Client) bool { return c.CacheDir == home+"/hub" && c.Token == "saved" }},
		{"HF_HUB_CACHE", "/models", func(c *Client) bool { return c.CacheDir == "/models" }},
		{"HF_TOKEN", "given", func(c *Client) bool { return c.Token == "given" }},
		{"HF_ENDPOINT", "http://localhost", func(c *Client) bool { return c.Endpoint == "http://localhost" }},
		{"HF_HUB_OFFLINE", "TRUE", func(c *Client) bool { return c.Offline }},
		{"HF_HUB_DOWNLOAD_TIMEOUT", "90", func(c *Client) bool { return c.Timeout == 90*time.Second }},
	} {
		t.Setenv(c.variable, c.value)
		if client, err := FromEnvironment(); err != nil || !c.holds(client) {
			t.Errorf("%s=%s gave %+v, %v", c.variable, c.value, client, err)
		}
	}
	t.Setenv("HF_HUB_DOWNLOAD_TIMEOUT", "soon")
	if _, err := FromEnvironment(); err == nil {
		t.Error("a timeout that is no number was accepted")
	}
}
