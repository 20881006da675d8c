package lm

import (
	"cmp"
	"errors"
	"net/url"
	"slices"
	"strings"
)

// Endpoint is a model on one or more OpenAI-compatible servers, named http://a/v1,http://b/v1#model.
type Endpoint struct {
	URLs  []*url.URL // each without a closing slash
	Model string     // empty for the servers' only model
}

// IsEndpoint reports whether a model's name is meant as an endpoint, well formed or not.
func IsEndpoint(name string) bool { return strings.Contains(name, "://") }

// ParseEndpoint reads an endpoint's name. It refuses the places where people put secrets, since a
// name is logged and stored. For the same reason its errors do not quote the name.
func ParseEndpoint(name string) (Endpoint, error) {
	addresses, model, _ := strings.Cut(name, "#")
	switch {
	case strings.Contains(addresses, "@") || strings.Contains(name, "?"):
		return Endpoint{}, errors.New("an endpoint's address cannot hold a user, a password or a ?query, as it is logged and stored; " +
			"give a key in the environment, as TIPSTER_API_KEYS=https://host=KEY")
	case IsEndpoint(model):
		return Endpoint{}, errors.New("several servers share one #model, at the end, as in http://a/v1,http://b/v1#model")
	}
	endpoint := Endpoint{Model: strings.TrimSpace(model)}
	for address := range strings.SplitSeq(addresses, ",") {
		u, err := url.Parse(strings.TrimSpace(address))
		if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" {
			return Endpoint{}, errors.New("an endpoint is written as http://host:port/v1#model, or with https://; put commas between several addresses")
		}
		u.Path, u.RawPath = cmp.Or(strings.TrimSuffix(strings.TrimRight(u.Path, "/"), "/chat/completions"), "/v1"), ""
		if !slices.ContainsFunc(endpoint.URLs, func(other *url.URL) bool { return *other == *u }) {
			endpoint.URLs = append(endpoint.URLs, u)
		}
	}
	return endpoint, nil
}
