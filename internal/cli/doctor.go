package cli

import (
	"fmt"
	"math"

	"github.com/urfave/cli/v2"

	"tipster/engine"
	"tipster/engine/store"
)

func (con console) doctorCommand() *cli.Command {
	return &cli.Command{
		Name:      "doctor",
		Usage:     "show the libraries, devices and kernels in use, and check their arithmetic",
		UsageText: "tipster doctor [FLAGS]",
		Description: example("The self-check runs random models, and needs no network. The exit status is 1 if it fails.",
			"tipster doctor --device cpu"),
		Flags:  append([]cli.Flag{jsonFlag(), &cli.StringSliceFlag{Name: "model", Usage: "check with `MODEL` instead: " + modelForms}}, engineFlags()...),
		Action: con.doctor,
	}
}

type diagnosis struct {
	Version   string    `json:"version"`
	Libraries []library `json:"libraries"`
	Devices   []device  `json:"devices"`
	Kernels   string    `json:"kernels"`
	Cache     string    `json:"cache"`
	Checks    []check   `json:"checks"`
	OK        bool      `json:"ok"`
}

type library struct {
	Name    string `json:"name"`
	Version string `json:"version"`
}

type device struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	GPU         bool   `json:"gpu"`
	Free        uint64 `json:"free_bytes"`
	Total       uint64 `json:"total_bytes"`
}

type check struct {
	Name   string  `json:"name"`
	Error  float64 `json:"error"`
	Limit  float64 `json:"limit"`
	Passed bool    `json:"passed"`
}

func (con console) doctor(c *cli.Context) error {
	if err := wantArguments(c); err != nil {
		return err
	}
	options, err := con.engineOptions(c)
	if err != nil {
		return err
	}
	cache, err := store.Folder()
	if err != nil {
		return err
	}
	// A check that could not run is when the rest of the report is needed most.
	checks, failure := engine.SelfCheck(c.Context, options, c.StringSlice("model")...)
	con.stderr.clear()
	if failure == nil {
		failure = failedChecks(checks)
	}
	report := newDiagnosis(engine.System(), cache, checks)
	report.OK = failure == nil
	if !c.Bool("json") {
		con.stdout.table(report.rows())
	} else if err := con.stdout.jsonLine(report); err != nil {
		return err
	}
	return failure
}

func failedChecks(checks []engine.Check) error {
	var failed []string
	for _, result := range checks {
		if !result.Passed() {
			failed = append(failed, result.Name)
		}
	}
	if len(failed) > 0 {
		return fmt.Errorf("the self-check failed (%s); try another --device, or --set precision=f32", list(failed))
	}
	return nil
}

func newDiagnosis(system engine.SystemInfo, cache string, checks []engine.Check) diagnosis {
	report := diagnosis{Version: version(), Kernels: system.Kernels, Cache: cache, Checks: []check{}}
	for _, found := range system.Libraries {
		report.Libraries = append(report.Libraries, library(found))
	}
	for _, found := range system.Devices {
		report.Devices = append(report.Devices, device(found))
	}
	for _, result := range checks {
		size := result.Error
		if math.IsNaN(size) || math.IsInf(size, 0) {
			size = math.MaxFloat64 // JSON has neither
		}
		report.Checks = append(report.Checks, check{result.Name, size, result.Limit, result.Passed()})
	}
	return report
}

func (d diagnosis) rows() [][]string {
	rows := [][]string{{"tipster", d.Version}}
	for _, l := range d.Libraries {
		rows = append(rows, []string{"library", l.Name + " " + l.Version})
	}
	for _, v := range d.Devices {
		rows = append(rows, []string{"device", fmt.Sprintf("%s: %s, %s free of %s", v.Name, v.Description, byteSize(v.Free), byteSize(v.Total))})
	}
	rows = append(rows, []string{"kernels", d.Kernels}, []string{"cache", d.Cache})
	for _, c := range d.Checks {
		verdict := "FAILED"
		if c.Passed {
			verdict = "ok"
		}
		rows = append(rows, []string{"check", fmt.Sprintf("%s: %s (error %.2g, limit %.2g)", c.Name, verdict, c.Error, c.Limit)})
	}
	return rows
}
