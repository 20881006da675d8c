package cli

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"tipster/bench"
	"tipster/engine/endpoint"
	"tipster/lm"
	"tipster/teach"
)

// peerTraffic fills a server's batch and waits out its queue. The pause before a retry would count
// as the server's time, so there is none.
var peerTraffic = teach.Traffic{Concurrency: 512, RequestTimeout: 3600}

// peer is a server to time. Its address is not shown unless endpoint.Open has accepted it.
type peer struct {
	Name        string `json:"name"`
	Serves      string `json:"serves,omitempty"`
	Concurrency int    `json:"concurrency"`
	Error       string `json:"error,omitempty"` // why it could not be reached

	address string
	model   *endpoint.Model
}

var peerName = regexp.MustCompile(`^[\pL\pN._+-]{1,24}$`)

func parsePeers(pairs []string) (peers []*peer, _ error) {
	for _, pair := range pairs {
		name, address, found := strings.Cut(pair, "=")
		if !found || !peerName.MatchString(name) {
			return nil, errors.New("write --peer as NAME=URL, such as vllm=http://localhost:8000/v1; a name has up to 24 letters, digits or ._+-")
		}
		if _, err := lm.ParseEndpoint(address); err != nil {
			return nil, fmt.Errorf("--peer %s: %w", name, err)
		}
		if slices.ContainsFunc(peers, func(p *peer) bool { return p.Name == name }) {
			return nil, fmt.Errorf("two peers are called %s; give each its own name", name)
		}
		peers = append(peers, &peer{Name: name, address: address})
	}
	return peers, nil
}

// connectPeer tells of a wrong address at once, so that nobody need wait for the end to hear of it.
func (con console) connectPeer(ctx context.Context, p *peer, traffic teach.Traffic) (disconnect func()) {
	var err error
	p.Concurrency = traffic.Concurrency
	if p.model, err = con.connect(ctx, "peer "+p.Name, p.address, traffic); err != nil {
		p.Error = err.Error()
		con.stderr.logf("%v; going on without it", err)
		return func() {}
	}
	p.Serves = p.model.Served()
	return p.model.Close
}

// timePeer adds a peer's time to each of the report's results, and returns its failures.
func (con console) timePeer(ctx context.Context, p *peer, report timings) error {
	var failures []error
	if p.model == nil {
		failures = append(failures, errors.New(p.Error))
	}
	for i, ours := range report.Results {
		theirs := bench.PeerResult{Name: p.Name}
		switch {
		case !ours.Servable():
			theirs.Note = "a server cannot do this workload"
		case ours.Model != report.Model: // the counts would not tell: the two share a tokenizer
			theirs.Note = "this workload ran on another model than the rest; name it alone, with a server of that model"
		case p.model == nil:
			theirs.Error = p.Error
		default:
			con.stderr.logf("%s: timing %s", ours.Workload, p.Name)
			if theirs = ours.TimePeer(ctx, p.Name, p.model); theirs.Error != "" {
				failures = append(failures, fmt.Errorf("the peer %s failed on %s: %s", p.Name, ours.Workload, theirs.Error))
			}
		}
		report.Results[i].Peers = append(report.Results[i].Peers, theirs)
	}
	return errors.Join(failures...)
}
