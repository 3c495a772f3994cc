package report

import (
	"bufio"
	"cmp"
	"crypto/sha256"
	_ "embed" // for the page's style and script
	"encoding/base64"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"

	"github.com/fieldwatch/fieldwatch/internal/printable"
)

// The page is built from components that escape all text. html/template would
// keep the linker from dropping unused methods, which nearly doubles the binary
// and costs the webhook 12 MB of resident memory.

// maxRows keeps the page quick in a browser.
const maxRows = 5000

var (
	//go:embed page/page.css
	pageCSS string
	//go:embed page/page.js
	pageJS string
)

// WriteHTML writes one page that needs nothing else, and can run no script but its own.
func (r *Report) WriteHTML(out io.Writer) error {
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
		h.Body(r.summarySection(), r.timelineSection(), r.findingsSection(), r.pausesSection(), g.Map(r.Proposals, proposalSection), h.Script(g.Raw(pageJS))),
	))
	buffered := bufio.NewWriter(out)
	return cmp.Or(page.Render(buffered), buffered.Flush())
}

func (r *Report) summarySection() g.Node {
	card := func(share Share) g.Node {
		return h.A(h.Class("card "+string(share.Outlook)), h.Href("#outlook="+string(share.Outlook)), h.Data("findings", strconv.Itoa(share.Findings)),
			h.B(text(strconv.Itoa(share.Findings)+" ")), badge(share.Outlook), h.Small(text(share.Outlook.Meaning())))
	}
	writer := func(w Writer) g.Node {
		return h.Tr(cell(w.Manager), cell(w.User), number(w.Count), number(w.Findings), cell(few(w.Components)), cell(few(w.Kinds)), times(w.Span))
	}
	return g.Group{
		h.H1(text("fieldwatch report")), h.P(text(r.Headline())), g.Map(r.Input.Gaps(), gap),
		h.Div(h.Class("cards"), g.Map(r.Outlooks, card)),
		g.If(len(r.Writers) > 0, g.Group{h.H2(text("Writers")), table("writers", "Manager|User|Writes|Findings|Components|Kinds|First, last", r.Writers, writer)}),
	}
}

func (r *Report) timelineSection() g.Node {
	bars, step, peak := r.Timeline.Bars, time.Duration(r.Timeline.StepSeconds)*time.Second, 1
	if len(bars) == 0 {
		return g.Group{}
	}
	for _, bar := range bars {
		peak = max(peak, bar.Unexpected+bar.Contested+bar.Reclaimed)
	}
	part := func(class string, count int) g.Node {
		return g.If(count > 0, h.I(h.Class(class), h.Style(fmt.Sprintf("height:%.1f%%", 100*float64(count)/float64(peak)))))
	}
	column := func(b Bar) g.Node {
		return h.Div(h.Title(fmt.Sprintf("%s: %d unexpected, %d contested, %d reclaimed", timeText(b.Start), b.Unexpected, b.Contested, b.Reclaimed)),
			part("taken-back", b.Reclaimed), part("contested", b.Contested), part("unexpected", b.Unexpected))
	}
	return g.Group{
		h.H2(text("Timeline")),
		h.P(h.Class("legend"), h.I(h.Class("unexpected")), text("unexpected"), h.I(h.Class("contested")), text("contested"), h.I(h.Class("taken-back")), text("reclaimed"),
			h.Span(text(fmt.Sprintf("Reviews in steps of %s; the tallest bar is %d.", step, peak)))),
		h.Div(h.Class("timeline"), h.Role("img"), h.Aria("label", "Reviews over time"), g.Map(bars, column)),
		h.P(h.Class("axis"), h.Span(text(timeText(bars[0].Start))), h.Span(text(timeText(bars[len(bars)-1].Start.Add(step))))),
	}
}

func (r *Report) findingsSection() g.Node {
	pressingFirst := slices.Clone(r.Findings)
	slices.SortStableFunc(pressingFirst, func(a, b Finding) int { return slices.Index(outlooks, a.Outlook) - slices.Index(outlooks, b.Outlook) })
	row := func(f Finding) g.Node {
		return h.Tr(h.Class(string(f.Outlook)), h.Data("outlook", string(f.Outlook)), h.Td(badge(f.Outlook)),
			cell(f.Label(), f.Place()), h.Td(h.Code(text(f.Subject())), h.Small(text(" "+f.Deed()))), cell(f.User, f.Manager),
			number(f.Count), times(f.Span), h.Td(h.Class("evidence"), text(strings.Join(f.Evidence, " "))))
	}
	return g.Group{
		h.H2(text("Findings")),
		h.P(h.Class("filter"),
			h.Input(h.ID("words"), h.Type("search"), h.Placeholder("Filter by object, field, manager or user"), h.Aria("label", "Filter")),
			h.Select(h.ID("outlook"), h.Aria("label", "Outlook"), h.Option(h.Value(""), text("any outlook")),
				g.Map(outlooks, func(o Outlook) g.Node { return h.Option(text(string(o))) })),
			g.El("output", h.ID("shown"))),
		table("findings", "Outlook|Object|Field|Writer|Writes|First, last|Evidence", pressingFirst, row),
	}
}

func (r *Report) pausesSection() g.Node {
	row := func(p Pause) g.Node {
		return h.Tr(cell(p.Label(), p.Place()), cell(string(p.Event)), cell(p.User, p.Manager), cell(p.PausedBy), number(p.Count), times(p.Span))
	}
	return g.Group{
		g.If(len(r.Pauses)+len(r.Paused) > 0, h.H2(text("Pauses"))),
		g.Map(r.Paused, func(o Object) g.Node { return gap("Still paused: " + o.Label() + " (" + o.Place() + ")") }),
		g.If(len(r.Pauses) > 0, table("pauses", "Object|Event|By|Paused by|Times|First, last", r.Pauses, row)),
	}
}

func proposalSection(p Proposal) g.Node {
	return g.Group{
		h.H2(text("Rules that would quiet the recurring writers of policy " + p.Policy)), g.Map(p.Notes, gap),
		g.If(len(p.Rules) > 0, h.Pre(g.Text(printable.Lines(p.RulesYAML())))),
		g.If(p.YAML != "", h.Details(h.Summary(text("The whole policy")), h.Pre(g.Text(printable.Lines(p.YAML))))),
	}
}
