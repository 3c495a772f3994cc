package main

import (
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/fieldwatch/fieldwatch/internal/printable"
	"github.com/fieldwatch/fieldwatch/internal/render"
)

func isTerminal(out io.Writer) bool {
	file, ok := out.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// terminalOf gives a pipe or a file the width of a wide terminal.
func terminalOf(out io.Writer) render.Terminal {
	terminal := render.Terminal{Width: 160, Colour: isTerminal(out) && os.Getenv("NO_COLOR") == ""}
	if file, ok := out.(*os.File); ok {
		if width, _, err := term.GetSize(int(file.Fd())); err == nil && width > 0 {
			terminal.Width = width
		}
	}
	return terminal
}

// progressLine rewrites one line of a terminal. Without one it is silent.
type progressLine struct {
	out io.Writer
}

func newProgressLine(command *cobra.Command) progressLine {
	if isTerminal(command.ErrOrStderr()) {
		return progressLine{out: command.ErrOrStderr()}
	}
	return progressLine{}
}

func (p progressLine) show(text string) {
	if p.out != nil {
		fmt.Fprintf(p.out, "\r\x1b[K%.75s", printable.Text(text))
	}
}

func (p progressLine) showReading(source string, objects int) {
	p.show(printable.Count(objects, "object") + "; reading " + source)
}

func (p progressLine) clear() {
	if p.out != nil {
		fmt.Fprint(p.out, "\r\x1b[K")
	}
}
