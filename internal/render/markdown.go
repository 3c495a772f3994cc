package render

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"html"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/fieldwatch/fieldwatch/internal/printable"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/preview"
)

// maxComment is the limit of a pull request's comment on GitHub. It is counted here in bytes, which are never fewer than characters.
const maxComment = 65536

// roomForOmissions is kept for the last paragraph.
const roomForOmissions = 512

// Place tells one gate's comment from another's on the same pull request.
type Place struct {
	// Context is that of the kubeconfig. Component and Namespace are empty unless the command names them.
	Context, Server, Component, Namespace string
	// ComponentIs is the owner's word for it, such as "release".
	ComponentIs string
}

// marker is the same in each comment of one gate, whatever the verdict.
func (p Place) marker() string {
	return fmt.Sprintf("\n<!-- fieldwatch:%.8x -->\n", sha256.Sum256(fmt.Appendf(nil, "%q", p)))
}

func (p Place) title(previews *preview.Previews) string {
	if len(previews.Components) == 1 {
		p.Component, p.Namespace = previews.Components[0].Component, previews.Components[0].Namespace
	}
	title := "## fieldwatch: " + string(previews.Verdict())
	if previews.IsAccepted() {
		title += " (accepted)"
	}
	for _, part := range [][2]string{{cmp.Or(p.ComponentIs, "component"), p.Component}, {"namespace", p.Namespace}, {"context", p.Context}} {
		if part[1] != "" {
			title += " · " + part[0] + " " + codeSpan(part[1])
		}
	}
	return title + "\n"
}

const maxNameInTitle = 100

// codeSpan keeps a name from being read as markup, or as a mention.
func codeSpan(name string) string {
	return "`" + strings.ReplaceAll(cut(name, 0, maxNameInTitle), "`", "'") + "`"
}

// PreviewMarkdown writes a comment. All that comes from a cluster or a chart stands in code, where nothing is markup.
func PreviewMarkdown(out io.Writer, previews *preview.Previews, view PreviewView) error {
	view.Colour = false
	view.isPosted = true
	title, blocks := view.Place.title(previews), previewBlocks(previews, view)
	texts, room := make([]string, len(blocks)), maxComment-roomForOmissions-len(title)
	var omitted []string
	// No block may take the room of the table, the notes and the remedies, nor may those crowd out the verdicts.
	for _, isFrame := range []bool{true, false} {
		for i, b := range blocks {
			if slices.Contains(preview.Verdicts, preview.Verdict(b.heading)) == isFrame {
				continue
			}
			limit := min(room, maxComment/8)
			if !isFrame && slices.ContainsFunc(omitted, isOfVerdict) {
				limit = 0
			}
			var isWhole bool
			texts[i], isWhole = b.fencedAs("text", limit)
			room -= len(texts[i])
			if texts[i] == "" {
				omitted = append(omitted, b.noun)
			} else if !isWhole {
				omitted = append(omitted, "the end of a long list")
			}
		}
	}
	diffs, omittedDiffs := foldedDiffs(previews.Objects, room)
	_, err := io.WriteString(out, title+strings.Join(texts, "")+diffs+omissions(append(omitted, omittedDiffs...))+view.Place.marker())
	return err
}

// foldedDiffs has as many as fit, the gravest first.
func foldedDiffs(objects []preview.ObjectVerdict, room int) (_ string, omitted []string) {
	var text strings.Builder
	left := 0
	for i := range objects {
		o := &objects[i]
		if o.Diff == "" {
			continue
		}
		const end = "\n</details>\n"
		start := "\n<details><summary><code>" + html.EscapeString(diffTitle(o)) + "</code></summary>\n"
		body, isWhole := (&block{lines: diffLines(o)}).fencedAs("diff", min(room-text.Len()-len(start+end), maxComment/4))
		switch {
		case body == "":
			left++
			continue
		case !isWhole:
			omitted = append(omitted, "the end of a long diff")
		}
		text.WriteString(start + body + end)
	}
	if left > 0 {
		omitted = append(omitted, printable.Count(left, "diff"))
	}
	return text.String(), omitted
}

func isOfVerdict(noun string) bool {
	return slices.Contains(preview.Verdicts, preview.Verdict(noun))
}

var backticks = regexp.MustCompile("`{3,}")

// fencedAs returns as many of a block's lines as fit.
func (b *block) fencedAs(language string, limit int) (text string, isWhole bool) {
	fence, size, count := "```", len("\ntext\n\n"), 0
	for _, line := range b.lines {
		needed := fence
		for _, run := range backticks.FindAllString(line, -1) {
			needed = max(needed, run+"`")
		}
		if size += len(line) + 1; size+2*len(needed) > limit {
			break
		}
		fence, count = needed, count+1
	}
	if count == 0 {
		return "", false
	}
	return "\n" + fence + language + "\n" + strings.Join(b.lines[:count], "\n") + "\n" + fence + "\n", count == len(b.lines)
}

func omissions(nouns []string) string {
	if len(nouns) == 0 {
		return ""
	}
	counts := map[string]int{}
	for _, noun := range nouns {
		counts[noun]++
	}
	var parts []string
	for _, noun := range nouns {
		switch count := counts[noun]; {
		case count == 0:
		case isOfVerdict(noun):
			parts = append(parts, printable.Count(count, "object")+" with the verdict `"+noun+"`")
		default:
			parts = append(parts, noun)
		}
		delete(counts, noun)
	}
	return "\nLeft out for length: " + strings.Join(parts, ", ") + ". `-o text --diff` has everything.\n"
}
