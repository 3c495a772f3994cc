package render

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/fieldwatch/fieldwatch/internal/printable"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/preview"
)

// valueLine is one line of a field's values.
type valueLine struct {
	label, text, style string
}

const (
	noValue       = "(none)"
	minValueWidth = 30
	// maxChangedLines are shown of each side of a text.
	maxChangedLines = 5
)

// valueLines shows a field's live and next values in a width, with the place where they differ in view.
func valueLines(f *preview.FieldEffect, width int) []valueLine {
	const labelWidth = len("live  ")
	width = max(width-labelWidth, minValueWidth)
	live, next := readable(f.Live), readable(f.Next)
	switch {
	case f.Withheld && f.IsFreeText:
		return []valueLine{{label: "(The values are withheld; --show-values shows them.)"}}
	case f.Withheld:
		return []valueLine{{label: "(The values are withheld, because they may be secret.)"}}
	case f.Effect == preview.LeavesField || f.Effect == preview.UnknownEffect:
		return []valueLine{{label: "live  ", text: cut(live, 0, width)}}
	case f.Live != nil && f.Next != nil && strings.Contains(strings.TrimSpace(live+next), "\n"):
		if lines := changedLines(live, next, width); len(lines) > 0 {
			return lines
		}
	}
	if live == next {
		// The string "1" and the number 1, or the like.
		live, next = string(f.Live), string(f.Next)
	}
	from := commonPrefix(live, next)
	return []valueLine{
		{label: "live  ", text: cut(live, from, width), style: red},
		{label: "next  ", text: cut(next, from, width), style: green},
	}
}

// readable returns a string as it is, and any other value as JSON.
func readable(value json.RawMessage) string {
	var decoded any
	decoder := json.NewDecoder(bytes.NewReader(value))
	decoder.UseNumber()
	if decoder.Decode(&decoded) != nil {
		return noValue
	}
	if text, isText := decoded.(string); isText && text != "" {
		return text
	}
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(decoded) // It was just decoded.
	return strings.TrimSuffix(out.String(), "\n")
}

// changedLines shows the lines of a config file that the other version lacks. It is empty if they differ only in order.
func changedLines(live, next string, width int) []valueLine {
	gone := linesMissingFrom(live, next)
	come := linesMissingFrom(next, live)
	var lines []valueLine
	add := func(label, style string, own, others []numberedLine) {
		for i, line := range own[:min(len(own), maxChangedLines)] {
			from, number := 0, fmt.Sprintf("line %d: ", line.number)
			if i < len(others) {
				from = commonPrefix(line.text, others[i].text)
			}
			lines = append(lines, valueLine{label: label + number, text: cut(line.text, from, width-len(number)), style: style})
		}
		if len(own) > maxChangedLines {
			lines = append(lines, valueLine{label: label + "and " + printable.Count(len(own)-maxChangedLines, "more line")})
		}
	}
	add("live  ", red, gone, come)
	add("next  ", green, come, gone)
	return lines
}

type numberedLine struct {
	number int
	text   string
}

func linesMissingFrom(text, other string) (missing []numberedLine) {
	unmatched := map[string]int{}
	for line := range strings.SplitSeq(other, "\n") {
		unmatched[line]++
	}
	for i, line := range strings.Split(text, "\n") {
		unmatched[line]--
		if unmatched[line] < 0 {
			missing = append(missing, numberedLine{number: i + 1, text: line})
		}
	}
	return missing
}

// commonPrefix counts the characters that two texts start with alike, as they are shown.
func commonPrefix(a, b string) (count int) {
	first, second := []rune(shown(a)), []rune(shown(b))
	for count < min(len(first), len(second)) && first[count] == second[count] {
		count++
	}
	return count
}

var lineBreaks = strings.NewReplacer("\n", `\n`, "\t", `\t`, "\r", `\r`)

func shown(text string) string {
	return printable.Text(lineBreaks.Replace(text))
}

// cut fits a text into a width, and keeps the character at an index in view.
func cut(text string, inView, width int) string {
	text = shown(text)
	if utf8.RuneCountInString(text) <= width {
		return text
	}
	characters := []rune(text)
	if start := min(inView-width/3, len(characters)-width); inView > width*2/3 && start > 0 {
		characters = characters[start:]
		characters[0] = '…'
	}
	if len(characters) > width {
		characters = append(characters[:width-1], '…')
	}
	return string(characters)
}
