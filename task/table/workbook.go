package table

import (
	"archive/zip"
	"bytes"
	"encoding/xml"
	"errors"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/xuri/excelize/v2"
)

// readWorkbook reads the first visible sheet that has data. A lone row, such as a cover's title, counts
// only if no sheet has more.
func (t *Table) readWorkbook(content []byte, hints Hints) (err error) {
	t.Unit = "row"
	defer t.recoverDamage(".xlsx", &err)
	if err := t.checkArchive(content); err != nil {
		return err
	}
	// Equal limits keep the sheets out of temporary files.
	book, err := excelize.OpenReader(bytes.NewReader(content),
		excelize.Options{UnzipSizeLimit: MaxFileBytes, UnzipXMLSizeLimit: MaxFileBytes, ShortDatePattern: "yyyy-mm-dd"})
	if err != nil {
		return t.damaged(".xlsx", err)
	}
	defer book.Close()
	sheets := slices.DeleteFunc(book.GetSheetList(), func(sheet string) bool {
		visible, err := book.GetSheetVisible(sheet)
		return err == nil && !visible
	})
	var chosen string
	var rows []Row
	for _, sheet := range sheets {
		if err := t.readSheet(book, sheet, hints); err != nil {
			return err
		}
		if len(t.Rows) > len(rows) {
			chosen, rows = sheet, t.Rows
		}
		if t.Rows = nil; len(rows) > 1 {
			break
		}
	}
	if t.Rows = rows; len(rows) == 0 {
		return nil
	}
	if all := book.GetSheetList(); len(all) > 1 {
		t.notef("only the sheet %q was read, of %q; to read another, move it to the front", chosen, all)
	}
	return t.squareOff(hints)
}

// checkArchive reads every part to its end, because excelize takes a damaged sheet for a short one.
func (t *Table) checkArchive(content []byte) error {
	archive, err := zip.NewReader(bytes.NewReader(content), int64(len(content)))
	if err != nil {
		return t.damaged(".xlsx", err)
	}
	if !slices.ContainsFunc(archive.File, func(part *zip.File) bool { return strings.HasSuffix(part.Name, "workbook.xml") }) {
		return t.Errorf(0, "this zip archive is not an .xlsx workbook; unpack it, or save the sheet as .xlsx or CSV")
	}
	var size uint64
	for _, part := range archive.File {
		if size += min(part.UncompressedSize64, MaxFileBytes+1); size > MaxFileBytes {
			return t.tooLarge()
		}
	}
	for _, part := range archive.File {
		if err := checkPart(part); err != nil {
			return t.damaged(".xlsx", err)
		}
	}
	return nil
}

func checkPart(part *zip.File) error {
	reader, err := part.Open()
	if err != nil {
		return err
	}
	defer reader.Close()
	if !strings.Contains(part.Name, "worksheets/") || !strings.HasSuffix(part.Name, ".xml") {
		_, err = io.Copy(io.Discard, reader)
		return err
	}
	for decoder := xml.NewDecoder(reader); err == nil; {
		_, err = decoder.Token()
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

// readSheet walks the sheet twice in step, for the values as stored and as shown.
func (t *Table) readSheet(book *excelize.File, sheet string, hints Hints) error {
	stored, err := book.Rows(sheet)
	if err != nil {
		return t.damaged(".xlsx", err)
	}
	defer stored.Close()
	shown, err := book.Rows(sheet)
	if err != nil {
		return t.damaged(".xlsx", err)
	}
	defer shown.Close()
	for number := 1; stored.Next() && shown.Next(); number++ {
		cells, storedErr := stored.Columns(excelize.Options{RawCellValue: true})
		texts, shownErr := shown.Columns()
		if err := errors.Join(storedErr, shownErr); err != nil {
			return t.damaged(".xlsx", err)
		}
		texts = append(texts, make([]string, max(len(cells)-len(texts), 0))...)
		for i, cell := range cells {
			cells[i] = asTyped(cell, texts[i])
		}
		if err := t.add(Row{Line: number, Cells: cells}, hints); err != nil {
			return err
		}
	}
	if err := stored.Error(); err != nil {
		return t.damaged(".xlsx", err)
	}
	return nil
}

// notAnAmount matches a number that is shown as a truth value, a date, a time or a code with leading zeros.
var notAnAmount = regexp.MustCompile(`^(TRUE|FALSE)$|\d[-/:]\d|\d\.\d+\.\d|^0\d|Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec`)

// asTyped gives an amount the 15 digits that a spreadsheet keeps, whatever rounding it is shown with.
func asTyped(stored, shown string) string {
	if stored == shown {
		return unixLines(stored)
	}
	number, err := strconv.ParseFloat(stored, 64)
	if err != nil {
		return unixLines(stored)
	}
	if notAnAmount.MatchString(shown) {
		return shown
	}
	var unit string
	if strings.HasSuffix(shown, "%") {
		number, unit = number*100, "%"
	}
	number, _ = strconv.ParseFloat(strconv.FormatFloat(number, 'e', 14, 64), 64)
	return string(appendFloat(nil, number, 64)) + unit
}

// squareOff finds the header, drops the empty columns at either side, and gives all rows one width.
func (t *Table) squareOff(hints Hints) error {
	width := 0
	for _, row := range t.Rows {
		width = max(width, len(withoutEmptyEnd(row.Cells)))
	}
	if err := t.checkSize(0, len(t.Rows), width); err != nil {
		return err
	}
	for i, row := range t.Rows {
		t.Rows[i].Cells = append(row.Cells, make([]string, max(width-len(row.Cells), 0))...)[:width]
	}
	t.Columns = make([]Column, width)
	t.dropMargin()
	width, t.Columns = len(t.Columns), nil
	t.takeHeader(hints)
	t.Columns = append(t.Columns, make([]Column, max(width-len(t.Columns), 0))...)
	t.dropMargin() // which a title may have stood in
	return nil
}

func (t *Table) dropMargin() {
	for len(t.Columns) > 1 && t.Columns[0].Name == "" && !slices.ContainsFunc(t.Rows, func(row Row) bool { return row.Cells[0] != "" }) {
		t.Columns = t.Columns[1:]
		for i, row := range t.Rows {
			t.Rows[i].Cells = row.Cells[1:]
		}
	}
}
