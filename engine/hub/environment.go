package hub

import (
	"cmp"
	"fmt"
	"os"
	"os/user"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

const defaultTimeout = 30 * time.Second

// FromEnvironment sets up a Client from the variables that Hugging Face's own tools read.
func FromEnvironment() (*Client, error) {
	home := cmp.Or(pathFrom("HF_HOME"), filepath.Join(cmp.Or(pathFrom("XDG_CACHE_HOME"), expandHome("~/.cache")), "huggingface"))
	c := &Client{
		Endpoint: cmp.Or(os.Getenv("HF_ENDPOINT"), "https://huggingface.co"),
		Token:    strings.TrimSpace(os.Getenv("HF_TOKEN")),
		CacheDir: cmp.Or(pathFrom("HF_HUB_CACHE"), filepath.Join(home, "hub")),
		Offline:  slices.Contains([]string{"1", "true", "yes", "on"}, strings.ToLower(os.Getenv("HF_HUB_OFFLINE"))),
		Timeout:  defaultTimeout,
	}
	if strings.HasPrefix(c.CacheDir, "~") {
		return nil, fmt.Errorf("there is no home folder to hold %s; set HF_HOME", c.CacheDir)
	}
	if c.Token == "" {
		saved, _ := os.ReadFile(cmp.Or(pathFrom("HF_TOKEN_PATH"), filepath.Join(home, "token"))) // most models need none
		c.Token = strings.TrimSpace(string(saved))
	}
	if text := os.Getenv("HF_HUB_DOWNLOAD_TIMEOUT"); text != "" {
		seconds, err := strconv.ParseUint(text, 10, 32)
		if err != nil || seconds == 0 {
			return nil, fmt.Errorf("HF_HUB_DOWNLOAD_TIMEOUT is %q; set it to a whole number of seconds, 1 or more", text)
		}
		c.Timeout = time.Duration(seconds) * time.Second
	}
	return c, nil
}

func pathFrom(variable string) string { return expandHome(os.Getenv(variable)) }

func expandHome(path string) string {
	if rest, found := strings.CutPrefix(path, "~/"); found && Home() != "" {
		return filepath.Join(Home(), rest)
	}
	return path
}

// Home is the user's home folder, or empty. With no HOME, as under env -i or a service manager, it is the account's.
func Home() string {
	if home, err := os.UserHomeDir(); err == nil {
		return home
	}
	if account, err := user.Current(); err == nil {
		return account.HomeDir
	}
	return ""
}
