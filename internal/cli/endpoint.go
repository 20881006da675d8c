package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"tipster/engine/endpoint"
	"tipster/teach"
)

// trafficSettings are those of teach.Traffic.
var trafficSettings = []string{"concurrency", "request_timeout", "retries"}

var errTeacherIsEndpoint = errors.New("a teacher has an adapter, so it cannot be an endpoint")

// connect opens an endpoint and says what it serves.
func (con console) connect(ctx context.Context, role, name string, traffic teach.Traffic) (*endpoint.Model, error) {
	model, err := endpoint.Open(ctx, name, endpoint.Options{
		Concurrency: traffic.Concurrency, Timeout: time.Duration(traffic.RequestTimeout * float64(time.Second)),
		Retries: traffic.Retries, Note: con.stderr.logf,
	})
	if err != nil {
		return nil, fmt.Errorf("the %s: %w", role, err)
	}
	con.stderr.logf("%s: %s (serves %q, %s at a time)", role, name, model.Served(), counted(traffic.Concurrency, "request"))
	return model, nil
}

// endpointHash identifies what an address serves now, since another model may have taken it. It gives
// "" if no server answers: a finished run's result can be read without one.
func endpointHash(ctx context.Context, name string) string {
	model, err := endpoint.Open(ctx, name, endpoint.Options{Concurrency: 1, Timeout: 3 * time.Second, Retries: 2})
	if err != nil {
		return ""
	}
	defer model.Close()
	return model.Hash()
}

// setChecked changes a setting, and holds only that one to its range.
func setChecked(s *teach.Settings, key, value string) error {
	alone := teach.Defaults()
	return cmp.Or(alone.Set(key, value), alone.Validate(), s.Set(key, value))
}
