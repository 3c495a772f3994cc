package render

import (
	"strings"
	"unicode/utf8"

	"github.com/fieldwatch/fieldwatch/internal/printable"
)

// sheet fits sentences and tables into a width. It breaks no word, so that a path or a name can be copied.
type sheet struct {
	page  *printable.Page
	width int
}

func (s sheet) heading(title string) {
	s.page.Text()
	s.paragraph("", title)
}

func (s sheet) paragraph(indent, text string) {
	text = printable.Text(text)
	used := len(indent)
	// The line under way is text[start:end], which ends in a space.
	start, end := 0, 0
	for word := range strings.SplitSeq(text, " ") {
		width := utf8.RuneCountInString(word)
		if end > start && used+width > s.width {
			s.page.Text(indent, text[start:end-1])
			start = end
			used = len(indent)
		}
		end += len(word) + 1
		used += width + 1
	}
	s.page.Text(indent, text[start:])
}

// table aligns its rows if they fit. Otherwise each row is a short paragraph, in which each cell follows its heading.
func (s sheet) table(headings []string, rows [][]string) {
	all := append([][]string{headings}, rows...)
	if alignedWidth(all) <= s.width {
		for _, row := range all {
			s.page.Row(append([]string{""}, row...)...)
		}
		return
	}
	for _, row := range rows {
		s.paragraph("  ", row[0])
		var cells []string
		for i := 1; i < len(row); i++ {
			cells = append(cells, strings.ToLower(headings[i])+": "+row[i])
		}
		s.paragraph("    ", strings.Join(cells, "; "))
	}
}

func alignedWidth(rows [][]string) (total int) {
	const gap = 2
	for column := range rows[0] {
		widest := 0
		for _, row := range rows {
			widest = max(widest, widthOf(row[column]))
		}
		total += gap + widest
	}
	return total
}

func widthOf(text string) int {
	return utf8.RuneCountInString(printable.Text(text))
}
