package main

import (
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/fieldwatch/fieldwatch/internal/printable"
)

func isTerminal(out io.Writer) bool {
	file, ok := out.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// progressLine rewrites one line of a terminal. Without one it is silent.
type progressLine struct {
	out io.Writer
}

func newProgressLine(command *cobra.Command) progressLine {
	if isTerminal(command.ErrOrStderr()) {
		return progressLine{command.ErrOrStderr()}
	}
	return progressLine{}
}

func (p progressLine) show(text string) {
	if p.out != nil {
		fmt.Fprintf(p.out, "\r\x1b[K%.75s", printable.Text(text))
	}
}

func (p progressLine) clear() {
	if p.out != nil {
		fmt.Fprint(p.out, "\r\x1b[K")
	}
}
