package study

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"tipster/internal/sheet"
	"tipster/internal/whole"
	"tipster/report"
)

// The files that a study writes beside its runs.
const (
	MarkdownFile = "results.md"
	CSVFile      = "results.csv"
)

// openings tell a study's files from others of the same name.
var openings = map[string]string{MarkdownFile: "<!-- written by tipster study -->", CSVFile: "row,task,seed,status,", report.FinalsFile: `{"final_tests":`}

// checkReports keeps a study from replacing a file that no study wrote.
func (p *Plan) checkReports() error {
	for _, name := range slices.Sorted(maps.Keys(openings)) {
		path := filepath.Join(p.options.Out, name)
		if text, err := os.ReadFile(path); err == nil && !bytes.HasPrefix(text, []byte(openings[name])) {
			return fmt.Errorf("%s is not as a study wrote it, and would be replaced; move it, or choose another --out", path)
		}
	}
	return nil
}

func (p *Plan) writeReports() error {
	var long bytes.Buffer
	if err := csv.NewWriter(&long).WriteAll(p.records()); err != nil {
		return err
	}
	dir := p.options.Out
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	write := func(name string, content []byte) error {
		return whole.WriteFile(filepath.Join(dir, name), content)
	}
	table := p.Table()
	if err := cmp.Or(write(CSVFile, long.Bytes()), write(MarkdownFile, []byte(table.markdown()))); err != nil {
		return err
	}
	if len(table.Finals) == 0 { // those of an earlier command may be of other runs
		return os.RemoveAll(filepath.Join(dir, report.FinalsFile))
	}
	finals, err := json.Marshal(report.Finals{Tests: table.Finals})
	if err != nil {
		return err
	}
	return write(report.FinalsFile, append(finals, '\n'))
}

func (t Table) markdown() string {
	var text strings.Builder
	text.WriteString(openings[MarkdownFile] + "\n")
	writeMarkdown(&text, t.Lines, t.Notes)
	for _, final := range t.Finals {
		text.WriteString("\n## Final test: " + markdownText(final.Title()) + "\n")
		for i, table := range final.Tables() {
			if i == 0 {
				writeMarkdown(&text, table.Lines, final.Notes())
				continue
			}
			text.WriteString("\n### " + markdownText(table.Topic) + "\n")
			writeMarkdown(&text, table.Lines, nil)
		}
	}
	return text.String()
}

func writeMarkdown(text *strings.Builder, lines [][]string, notes []string) {
	text.WriteString("\n")
	for i, line := range lines {
		for _, cell := range line {
			text.WriteString("| " + markdownText(cell) + " ")
		}
		text.WriteString("|\n")
		if i == 0 {
			text.WriteString(strings.Repeat("|---", len(line)) + "|\n")
		}
	}
	for _, note := range notes {
		text.WriteString("\n" + markdownText(note) + "\n")
	}
}

var markup = regexp.MustCompile("[\\\\`*_\\[\\]<>|&~$]")

func markdownText(text string) string {
	return markup.ReplaceAllString(strings.Join(strings.Fields(text), " "), `\$0`)
}

const (
	cellFields   = "row task seed status method student metric"
	resultFields = "score score_low score_high base base_low base_high gain gain_low gain_high n steps calls seconds sampled_mean sampled_sd single_best"
	textFields   = "prompt demonstrations folder error prompt_tokens layout"
)

// records is the long form: a line a cell, with the study's own columns for the learned prompt.
func (p *Plan) records() [][]string {
	var columns []string
	for _, c := range p.Cells {
		for _, column := range c.Task.columns {
			if !slices.Contains(columns, column) {
				columns = append(columns, column)
			}
		}
	}
	records := [][]string{slices.Concat(strings.Fields(cellFields), strings.Fields(resultFields), columns, strings.Fields(textFields))}
	for _, c := range p.Cells {
		s := c.Config.Settings
		var prompt, demonstrations, cause, tokens, layout string
		figures := make([]string, len(strings.Fields(resultFields))+len(columns))
		if r := c.Result; r != nil {
			figures, prompt, demonstrations = c.figures(columns), r.Prompt, strconv.Itoa(len(r.Demonstrations))
			layout = r.Fixed().DescribeLayout()
			if r.PromptTokens > 0 {
				tokens = strconv.Itoa(r.PromptTokens)
			}
		}
		if c.Err != nil {
			cause = c.Err.Error()
		}
		folder, _ := filepath.Rel(p.options.Out, c.Config.Out) // which was joined to it
		records = append(records, slices.Concat(
			sheet.Texts(c.Row.Name, c.Task.Name, fmt.Sprint(s.Seed), c.Status(), s.Method, s.Student, c.Config.Task.Metric.Name),
			figures, sheet.Texts(prompt, demonstrations, folder, cause, tokens, layout)))
	}
	return records
}

// figures gives resultFields and then the columns.
func (c *Cell) figures(columns []string) []string {
	r := c.Result
	figures := sheet.Numbers(r.Learned.Score, r.Learned.CI[0], r.Learned.CI[1], r.Base.Score, r.Base.CI[0], r.Base.CI[1],
		r.Gain, r.GainCI[0], r.GainCI[1], float64(r.N), float64(r.Steps), float64(r.Rollouts), r.Seconds)
	papers := make([]string, 3)
	if r.Sampled != nil {
		copy(papers, sheet.Numbers(r.Sampled.Mean, r.Sampled.SD))
	}
	if r.SingleBest != nil {
		copy(papers[2:], sheet.Numbers(r.SingleBest.Score))
	}
	named := make([]string, len(columns))
	for i, column := range columns {
		copy(named[i:], sheet.Numbers(c.values(learned, column)...))
	}
	return slices.Concat(figures, papers, named)
}
