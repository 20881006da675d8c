package cli

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
	"unicode"
)

// output is standard output. It keeps the first failed write, so that a result nobody received is
// never a success, and it escapes what a terminal would obey. Each write must hold whole characters.
type output struct {
	to  io.Writer
	err error
}

func (o *output) Write(text []byte) (int, error) {
	if o.err != nil {
		return 0, o.err
	}
	if _, err := io.WriteString(o.to, printable(string(text))); err != nil {
		o.err = fmt.Errorf("the result could not be written: %w", err)
		return 0, o.err
	}
	return len(text), nil
}

func (o *output) printf(format string, args ...any) {
	_, _ = fmt.Fprintf(o, format, args...) // kept in o.err
}

// table prints rows with their columns aligned.
func (o *output) table(rows [][]string) {
	columns := tabwriter.NewWriter(o, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		_, _ = fmt.Fprintln(columns, strings.Join(row, "\t")) // kept in o.err
	}
	_ = columns.Flush()
}

// jsonLine prints a value as one line of JSON.
func (o *output) jsonLine(value any) error {
	encoder := json.NewEncoder(o)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

// printable spells out every control character but newline and tab. The spelling is JSON's, so
// encoded JSON keeps its value.
func printable(text string) string {
	var safe strings.Builder
	for _, r := range text {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			fmt.Fprintf(&safe, `\u%04x`, r)
		} else {
			safe.WriteRune(r)
		}
	}
	return safe.String()
}

func list(names []string) string { return strings.Join(names, ", ") }

// counted writes a number of things, as "1 step" or "2 steps".
func counted(n int, thing string) string {
	if n != 1 {
		thing += "s"
	}
	return fmt.Sprintf("%d %s", n, thing)
}

func byteSize[T int64 | uint64](bytes T) string {
	if bytes >= 1e9 {
		return fmt.Sprintf("%.2f GB", float64(bytes)/1e9)
	}
	return fmt.Sprintf("%.0f MB", float64(bytes)/1e6)
}
