package render

import (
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

// PreviewMarkdown writes the text as a comment. All that comes from a cluster or a chart stands in code blocks, where nothing is markup.
func PreviewMarkdown(out io.Writer, previews *preview.Previews, view PreviewView) error {
	view.Colour = false
	view.isPosted = true
	title := "## fieldwatch: " + string(previews.Verdict())
	if previews.IsAccepted() {
		title += " (accepted)"
	}
	blocks := previewBlocks(previews, view)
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
			texts[i], isWhole = b.fenced(limit)
			room -= len(texts[i])
			if texts[i] == "" {
				omitted = append(omitted, b.noun)
			} else if !isWhole {
				omitted = append(omitted, "the end of a long list")
			}
		}
	}
	_, err := io.WriteString(out, title+"\n"+strings.Join(texts, "")+omissions(omitted))
	return err
}

func isOfVerdict(noun string) bool {
	return slices.Contains(preview.Verdicts, preview.Verdict(noun))
}

var backticks = regexp.MustCompile("`{3,}")

// fenced returns as many of a block's lines as fit.
func (b *block) fenced(limit int) (text string, isWhole bool) {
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
	return "\n" + fence + "text\n" + strings.Join(b.lines[:count], "\n") + "\n" + fence + "\n", count == len(b.lines)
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
	return "\nLeft out for length: " + strings.Join(parts, ", ") + ". `-o text` has everything.\n"
}
