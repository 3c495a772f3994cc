package report

import (
	"fmt"
	"strconv"
	"strings"

	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"

	"github.com/fieldwatch/fieldwatch/internal/printable"
)

func text(content string) g.Node {
	return g.Text(printable.Text(content))
}

func gap(sentence string) g.Node {
	return h.P(h.Class("gap"), text(sentence))
}

func badge(outlook Outlook) g.Node {
	return h.Span(h.Class("outlook"), text(string(outlook)))
}

// table takes its headings with | between them.
func table[T any](id, headings string, items []T, row func(T) g.Node) g.Node {
	return g.Group{
		g.If(len(items) > maxRows, gap(fmt.Sprintf("The table has the first %d of %d. The text and JSON reports have all.", maxRows, len(items)))),
		h.Div(h.Class("scroll"), h.Table(h.ID(id),
			h.THead(h.Tr(g.Map(strings.Split(headings, "|"), func(heading string) g.Node { return h.Th(text(heading)) }))),
			h.TBody(g.Map(items[:min(len(items), maxRows)], row)))),
	}
}

// cell puts any further lines in small print.
func cell(first string, more ...string) g.Node {
	return h.Td(text(first), g.Map(more, func(line string) g.Node { return h.Small(text(" " + line)) }))
}

func number(n int) g.Node {
	return h.Td(text(strconv.Itoa(n)))
}

func times(span Span) g.Node {
	return h.Td(h.Class("time"), text(cellTime(span.First)), g.If(span.Count > 1, h.Small(text(" "+cellTime(span.Last)))))
}
