package render

import "github.com/fieldwatch/fieldwatch/internal/printable"

// The ANSI styles.
const (
	plain  = ""
	bold   = "1"
	faint  = "2"
	red    = "31"
	green  = "32"
	yellow = "33"
)

// styled keeps the text as text, and gives it a style if colour is on.
func styled(colour bool, style, text string) string {
	text = printable.Text(text)
	if !colour || style == plain || text == "" {
		return text
	}
	return "\x1b[" + style + "m" + text + "\x1b[0m"
}
