package endpoint

import (
	"cmp"
	"fmt"
	"net"
	"net/url"
	"os"
	"strings"
	"unicode"
)

const keysVariable = "TIPSTER_API_KEYS"

// keyring holds the key of each origin. The environment names the server along with the key, so no
// flag, settings file or run folder can send a key elsewhere.
type keyring map[string]string

// readKeys reads OPENAI_API_KEY, which is for OPENAI_BASE_URL or else for OpenAI, and over it the
// ADDRESS=KEY pairs of TIPSTER_API_KEYS.
func readKeys() (keyring, error) {
	keys := keyring{}
	base, err := url.Parse(cmp.Or(strings.TrimSpace(os.Getenv("OPENAI_BASE_URL")), "https://api.openai.com"))
	if key := strings.TrimSpace(os.Getenv("OPENAI_API_KEY")); key != "" && err == nil {
		keys[origin(base)] = key
	}
	separates := func(r rune) bool { return r == ',' || unicode.IsSpace(r) }
	for i, pair := range strings.FieldsFunc(os.Getenv(keysVariable), separates) {
		address, key, _ := strings.Cut(pair, "=")
		u, err := url.Parse(address)
		if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" || key == "" {
			return nil, fmt.Errorf("entry %d of %s is not a server's address and its key; write it as https://host=KEY or http://host:port=KEY", i+1, keysVariable)
		}
		keys[origin(u)] = key
	}
	return keys, nil
}

func origin(u *url.URL) string {
	port := "80"
	if u.Scheme == "https" {
		port = "443"
	}
	return u.Scheme + "://" + net.JoinHostPort(strings.ToLower(u.Hostname()), cmp.Or(u.Port(), port))
}

// advice is for a server that has refused access.
func (k keyring) advice(base *url.URL) string {
	if k[origin(base)] != "" {
		return "it does not accept the key that the environment has for it"
	}
	return fmt.Sprintf("no key was sent, as the environment has none for this server; set %s=%s://%s=KEY", keysVariable, base.Scheme, base.Host)
}

// only keeps the keys of the given servers.
func (k keyring) only(bases []*url.URL) keyring {
	kept := keyring{}
	for _, base := range bases {
		if key := k[origin(base)]; key != "" {
			kept[origin(base)] = key
		}
	}
	return kept
}

// A key of fewer than shortestSecret bytes, or of one word, is a placeholder such as EMPTY, which a
// model may well write. A stretch of tellingPiece bytes of a key is in no text by chance.
const shortestSecret, tellingPiece = 8, 16

// areIn reports whether a text gives a key away.
func (k keyring) areIn(text string) bool {
	for _, key := range k {
		size := min(len(key), tellingPiece)
		placeholder := size < shortestSecret || size < tellingPiece && strings.TrimFunc(key, unicode.IsLower) == ""
		for i := 0; !placeholder && i+size <= len(key); i++ {
			if strings.Contains(text, key[i:i+size]) {
				return true
			}
		}
	}
	return false
}

// quote makes a server's words fit for an error: one short line with no key. Pieces of a key go
// too, as the server may have cut or escaped it.
func (k keyring) quote(text string) string {
	const longest = 400
	text = text[:min(len(text), 4*longest)]
	hidden := []byte(text)
	for _, key := range k {
		size := min(len(key), shortestSecret)
		for i := 0; i+size <= len(text); i++ {
			if strings.Contains(key, text[i:i+size]) {
				copy(hidden[i:], strings.Repeat("*", size))
			}
		}
	}
	words := strings.FieldsFunc(string(hidden), func(r rune) bool { return unicode.IsSpace(r) || !unicode.IsPrint(r) })
	return fmt.Sprintf("%.*s", longest, strings.Join(words, " "))
}
