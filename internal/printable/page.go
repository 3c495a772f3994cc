package printable

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
)

// Page writes lines and aligned tables in which all text stays text.
type Page struct {
	out   *bufio.Writer
	table *tabwriter.Writer
}

// NewPage returns a page that must be flushed.
func NewPage(out io.Writer) *Page {
	buffered := bufio.NewWriter(out)
	return &Page{out: buffered, table: tabwriter.NewWriter(buffered, 0, 0, 2, ' ', 0)}
}

// Line writes one line, which ends any table above it.
func (p *Page) Line(format string, args ...any) {
	p.Text(fmt.Sprintf(format, args...))
}

// Text is Line for a line that is made of these parts.
func (p *Page) Text(parts ...string) {
	// The buffer keeps any error for Flush.
	_ = p.table.Flush()
	for _, part := range parts {
		_, _ = p.out.WriteString(Text(part))
	}
	_ = p.out.WriteByte('\n')
}

// Row writes one row of a table. An empty first cell indents it.
func (p *Page) Row(cells ...string) {
	for i, cell := range cells {
		cells[i] = Text(cell)
	}
	fmt.Fprintln(p.table, strings.Join(cells, "\t"))
}

// Flush writes what is left, and returns any error so far.
func (p *Page) Flush() error {
	return cmp.Or(p.table.Flush(), p.out.Flush())
}
