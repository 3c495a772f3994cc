package report

import (
	"bufio"
	"cmp"
	"crypto/sha256"
	_ "embed" // for the page's parts
	"encoding/base64"
	"html/template"
	"io"
	"slices"
	"time"

	"github.com/fieldwatch/fieldwatch/internal/printable"
)

// maxRows keeps the page quick in a browser.
const maxRows = 5000

var (
	//go:embed page/page.html
	pageHTML string
	//go:embed page/page.css
	pageCSS string
	//go:embed page/page.js
	pageJS string
)

// pageData is a report, cut to what a page can show.
type pageData struct {
	*Report
	Rows       []Finding
	WriterRows []Writer
	// Peak is the height of the tallest bar.
	Peak  int
	Step  time.Duration
	End   time.Time
	Style template.CSS
	// Script is the only one that the page's security policy lets run.
	Script     template.JS
	ScriptHash string
}

// WriteHTML writes one page that needs nothing else.
func (r *Report) WriteHTML(out io.Writer) error {
	hash := sha256.Sum256([]byte(pageJS))
	data := pageData{
		Report: r, Rows: slices.Clone(r.Findings), WriterRows: r.Writers[:min(len(r.Writers), maxRows)],
		Step:  time.Duration(r.Timeline.StepSeconds) * time.Second,
		Style: template.CSS(pageCSS), Script: template.JS(pageJS), ScriptHash: base64.StdEncoding.EncodeToString(hash[:]),
	}
	slices.SortStableFunc(data.Rows, func(a, b Finding) int { return slices.Index(outlooks, a.Outlook) - slices.Index(outlooks, b.Outlook) })
	data.Rows = data.Rows[:min(len(data.Rows), maxRows)]
	for _, bar := range r.Timeline.Bars {
		data.Peak, data.End = max(data.Peak, bar.Unexpected+bar.Contested+bar.Reclaimed), bar.Start.Add(data.Step)
	}
	page, err := template.New("page").Funcs(template.FuncMap{
		"text": printable.Text, "lines": printable.Lines, "time": cellTime, "few": few,
		"percent": func(count int) float64 { return float64(1000*count/max(data.Peak, 1)) / 10 },
	}).Parse(pageHTML)
	if err != nil {
		return err
	}
	buffered := bufio.NewWriter(out)
	return cmp.Or(page.Execute(buffered, data), buffered.Flush())
}
