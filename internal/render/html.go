package render

import (
	"bufio"
	"cmp"
	"crypto/sha256"
	_ "embed" // for the page's style and script
	"encoding/base64"
	"fmt"
	"io"
	"strings"
	"time"

	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"

	"github.com/fieldwatch/fieldwatch/internal/printable"
	"github.com/fieldwatch/fieldwatch/internal/records/outlook"
	"github.com/fieldwatch/fieldwatch/internal/records/report"
)

// The page is built from components that escape all text. html/template would
// keep the linker from dropping unused methods, which nearly doubles the binary
// and costs the webhook 12 MB of resident memory.

var (
	//go:embed page/page.css
	pageCSS string
	//go:embed page/tables.js
	tablesJS string
	//go:embed page/filters.js
	filtersJS string
	//go:embed page/views.js
	viewsJS string
	//go:embed page/navigation.js
	navigationJS string

	pageJS = tablesJS + filtersJS + viewsJS + navigationJS
)

// HTML writes one page that needs nothing else, and can run no script but its own.
// The script fills the tables from the page's data, a screenful at a time.
func HTML(out io.Writer, r *report.Report) error {
	data, err := pageDataOf(r)
	if err != nil {
		return err
	}
	hash := sha256.Sum256([]byte(pageJS))
	security := "default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-" + base64.StdEncoding.EncodeToString(hash[:]) + "'"
	page := h.Doctype(h.HTML(h.Lang("en"),
		h.Head(
			h.Meta(h.Charset("utf-8")),
			h.Meta(g.Attr("http-equiv", "Content-Security-Policy"), h.Content(security)),
			h.Meta(h.Name("viewport"), h.Content("width=device-width, initial-scale=1")),
			h.TitleEl(text("fieldwatch report")),
			h.StyleEl(g.Raw(pageCSS)),
		),
		h.Body(
			h.H1(text("fieldwatch report")),
			h.P(text(strings.Join(introduction(r), " "))),
			h.Ul(h.Class("gaps"), g.Map(append(gaps(r), coverage(r)...), gap)),
			h.NoScript(h.P(text("The tables need JavaScript. The text, JSON and CSV reports have the same findings."))),
			filters(),
			overview(len(r.Proposals) > 0),
			list("groups", "Groups", "Outlook|Clusters|Object|Field|Manager|Users"),
			list("paused", "Still paused", "Object|Paused by|Since"),
			list("findings", "Findings", "Outlook|Object|Field|Writer|Evidence and advice"),
			list("writers", "Writers", "Manager|User|Findings|Kinds"),
			list("pauses", "Pauses", "Object|Event|By|Paused by|Times|Last"),
			timeline(r.Timeline),
			list("clusters", "Clusters", "Cluster|State|First record|Last record|Latest scan"),
			h.Div(h.ID("proposals"), g.Map(r.Proposals, proposal)),
			h.Script(h.Type("application/json"), h.ID("data"), g.Raw(data)), h.Script(g.Raw(pageJS)),
		),
	))
	buffered := bufio.NewWriter(out)
	return cmp.Or(page.Render(buffered), buffered.Flush())
}

func text(content string) g.Node {
	return g.Text(printable.Text(content))
}

func gap(sentence string) g.Node {
	return h.Li(text(sentence))
}

func filters() g.Node {
	choice := func(name string) g.Node {
		return h.Label(text(name), h.Select(h.ID(name), h.Option(h.Value(""), text("any"))))
	}
	return h.Form(h.ID("filters"),
		g.Map([]string{"cluster", "component", "user", "manager", "outlook", "group"}, choice),
		h.Label(text("object or field"), h.Input(h.ID("words"), h.Type("search"), h.Placeholder("contains…"))),
		h.A(h.ID("clear"), h.Href("#"), text("Clear")),
	)
}

// list takes its headings with | between them.
func list(id, title, headings string) g.Node {
	heading := func(name string) g.Node { return h.Th(text(name)) }
	return h.Section(h.ID(id), g.Attr("hidden"),
		h.H2(h.TabIndex("-1"), text(title+" "), g.El("output")),
		h.Table(h.THead(h.Tr(g.Map(strings.Split(headings, "|"), heading))), h.TBody()),
		h.P(h.Class("none"), text("Nothing matches the filters.")),
		h.Nav(
			h.Button(h.Class("previous"), text("Previous")),
			h.Label(text("Page "), h.Input(h.Type("number"), h.Min("1")), h.Span()),
			h.Button(h.Class("next"), text("Next")),
		),
	)
}

// overview counts the findings by outlook. The script fills in the numbers.
func overview(hasProposals bool) g.Node {
	cardsOf := func(state string) g.Node {
		return g.Map(outlook.Meanings, func(meaning outlook.Meaning) g.Node {
			return g.If(report.StateOf(meaning.Outlook) == state, card(meaning))
		})
	}
	return h.Div(h.ID("overview"),
		h.H2(h.A(h.Data("state", report.Open), h.B(), text(" open"))),
		h.Div(h.Class("cards"), cardsOf(report.Open)),
		h.P(h.Class("closed"), h.A(h.Data("state", report.Closed), h.B(), text(" closed:")), cardsOf(report.Closed),
			h.A(h.Href("#"), h.Data("jump", "paused"), h.B(), text(" still paused")), text(" "),
			g.If(hasProposals, h.A(h.Href("#"), h.Data("jump", "proposals"), text("Proposed rules"))),
		),
	)
}

func card(meaning outlook.Meaning) g.Node {
	name := string(meaning.Outlook)
	return h.A(h.Class("card "+name), h.Data("outlook", name), h.Data("is", report.StateOf(meaning.Outlook)), h.Title(meaning.Advice),
		h.B(),
		h.Span(h.Class("outlook"), text(" "+meaning.Label)),
		h.Small(text(meaning.Claim)),
	)
}

func timeline(t report.Timeline) g.Node {
	bars := t.Bars
	step := time.Duration(t.StepSeconds) * time.Second
	peak := 1
	if len(bars) == 0 {
		return g.Group{}
	}
	for _, bar := range bars {
		peak = max(peak, bar.Unexpected+bar.Contested+bar.Reclaimed)
	}
	part := func(class string, count int) g.Node {
		return g.If(count > 0, h.I(h.Class(class), h.Style(fmt.Sprintf("height:%.1f%%", 100*float64(count)/float64(peak)))))
	}
	column := func(b report.Bar) g.Node {
		return h.Div(h.Title(fmt.Sprintf("%s: %d unexpected, %d contested, %d reclaimed",
			outlook.TimeText(b.Start), b.Unexpected, b.Contested, b.Reclaimed)),
			part("taken-back", b.Reclaimed), part("contested", b.Contested), part("unexpected", b.Unexpected))
	}
	return h.Section(
		h.H2(text("Timeline")),
		h.P(h.Class("legend"),
			h.I(h.Class("unexpected")), text("unexpected"),
			h.I(h.Class("contested")), text("contested"),
			h.I(h.Class("taken-back")), text("reclaimed"),
			h.Span(text(fmt.Sprintf("In steps of %s; the tallest bar is %d. The filters above do not change it.", step, peak)))),
		h.Div(h.Class("timeline"), h.Role("img"), h.Aria("label", "Reviews over time"), g.Map(bars, column)),
		h.P(h.Class("axis"),
			h.Span(text(outlook.TimeText(bars[0].Start))),
			h.Span(text(outlook.TimeText(bars[len(bars)-1].Start.Add(step)))),
		),
	)
}

func proposal(p report.Proposal) g.Node {
	return h.Section(
		h.H2(h.TabIndex("-1"), text("A file that would quiet the recurring writers of policy "+p.Policy)),
		h.Button(h.Class("copy"), text("Copy")), h.Pre(g.Text(policyFile(p))),
	)
}
