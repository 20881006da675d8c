package table

import (
	"archive/zip"
	"bytes"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/xuri/excelize/v2"
)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// workbookOf has an empty first sheet, then the cells with their number formats.
func workbookOf(t testing.TB, cells map[string]any, formats map[string]string) []byte {
	book := excelize.NewFile()
	_, err := book.NewSheet("Data")
	check(t, err)
	for place, value := range cells {
		check(t, book.SetCellValue("Data", place, value))
	}
	for place, format := range formats {
		style, err := book.NewStyle(&excelize.Style{CustomNumFmt: &format})
		check(t, err)
		check(t, book.SetCellStyle("Data", place, place, style))
	}
	content, err := book.WriteToBuffer()
	check(t, err)
	return content.Bytes()
}

func TestWorkbookAsPeopleLayItOut(t *testing.T) {
	got := mustParse(t, "a.xlsx", string(workbookOf(t, map[string]any{
		"A1": "Survey", "B3": "Text", "C3": "LABEL", "B4": "two\r\nlines", "C4": "yes", "B7": "short", "E7": "aside",
	}, nil)), hints)
	wantTable(t, got, []string{"Text", "LABEL", "", ""}, []string{"two\nlines", "yes", "", ""}, []string{"short", "", "", "aside"})
	if notes := strings.Join(got.Notes, "\n"); got.Rows[1].Line != 7 || !strings.Contains(notes, `sheet "Data"`) || !strings.Contains(notes, "row 3 is the header") {
		t.Errorf("got %+v", got)
	}
	if got := Where("A.XLSX", 7) + "; " + Where("a.csv", 7); got != "A.XLSX, row 7; a.csv, line 7" {
		t.Errorf("got %s", got)
	}
}

func TestWorkbookNumbersAsTyped(t *testing.T) {
	for _, c := range []struct {
		value        any
		format, want string
	}{
		{0.30000000000000004, "", "0.3"}, {0.30000000000000004, "General", "0.3"}, {"0.30000000000000004", "", "0.30000000000000004"},
		{3.0, "0.00", "3"}, {3.14159, "0.00", "3.14159"}, {-1234567.5, "#,##0", "-1234567.5"}, {123456789012345, "General", "123456789012345"},
		{0.125, "0%", "12.5%"}, {1e-7, "0.0E+00", "0.0000001"}, {7, "000", "007"}, {"007", "", "007"}, {true, "", "TRUE"},
		{time.Date(2024, 3, 9, 0, 0, 0, 0, time.UTC), "yyyy-mm-dd", "2024-03-09"},
	} {
		formats := map[string]string{}
		if c.format != "" {
			formats["B2"] = c.format
		}
		content := workbookOf(t, map[string]any{"A1": "text", "B1": "label", "A2": "a", "B2": c.value}, formats)
		wantTable(t, mustParse(t, "a.xlsx", string(content), hints), []string{"text", "label"}, []string{"a", c.want})
	}
}

// withSheet returns the workbook with the XML of its sheet of data changed.
func withSheet(t testing.TB, content []byte, change func(xml []byte) []byte) []byte {
	archive, err := zip.NewReader(bytes.NewReader(content), int64(len(content)))
	check(t, err)
	var out bytes.Buffer
	writer := zip.NewWriter(&out)
	for _, part := range archive.File {
		if !strings.HasSuffix(part.Name, "sheet2.xml") {
			check(t, writer.Copy(part))
			continue
		}
		reader, err := part.Open()
		check(t, err)
		xml, err := io.ReadAll(reader)
		check(t, err)
		sheet, err := writer.Create(part.Name)
		check(t, err)
		_, err = sheet.Write(change(xml))
		check(t, err)
	}
	check(t, writer.Close())
	return out.Bytes()
}

func TestWorkbookFaults(t *testing.T) {
	whole := workbookOf(t, map[string]any{"A1": "text", "B1": "label", "A2": "a", "B2": 1, "A3": "b", "B3": 0}, nil)
	_, err := Parse("a.xlsx", whole[:len(whole)/2], hints)
	wantError(t, err, "cut short")
	_, err = Parse("a.xlsx", withSheet(t, whole, func(xml []byte) []byte { return xml[:bytes.LastIndex(xml, []byte("<row"))] }), hints)
	wantError(t, err, "cut short")

	for name, want := range map[string]string{"xl/workbook.xml": "limit of 512 MiB", "a.csv": "not an .xlsx workbook"} {
		var out bytes.Buffer
		writer := zip.NewWriter(&out)
		_, err = writer.CreateRaw(&zip.FileHeader{Name: name, Method: zip.Deflate, UncompressedSize64: MaxFileBytes + 1})
		check(t, err)
		check(t, writer.Close())
		_, err = Parse("a.xlsx", out.Bytes(), hints)
		wantError(t, err, want)
	}
}

func FuzzWorkbook(f *testing.F) {
	book := workbookOf(f, map[string]any{"A1": "text"}, map[string]string{"A1": "0%"})
	f.Add(`<row r="2"><c r="B2" t="s"><v>0</v></c></row><row><c s="1"><v>0.5</v></c></row>`)
	f.Fuzz(func(t *testing.T, rows string) {
		got, err := Parse("a.xlsx", withSheet(t, book, func([]byte) []byte { return []byte("<worksheet><sheetData>" + rows + "</sheetData></worksheet>") }), hints)
		if err != nil {
			wantError(t, err, "a.xlsx")
			return
		}
		for _, row := range got.Rows {
			if len(row.Cells) != len(got.Columns) || filled(row.Cells) == 0 {
				t.Fatalf("row %+v under %+v", row, got.Columns)
			}
		}
	})
}
