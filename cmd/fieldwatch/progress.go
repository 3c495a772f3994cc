package main

import (
	"fmt"
	"io"
	"os"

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

func (p progressLine) show(source string, objects int) {
	if p.out != nil {
		fmt.Fprintf(p.out, "\r\x1b[K%d objects; reading %.50s", objects, printable.Text(source))
	}
}

func (p progressLine) clear() {
	if p.out != nil {
		fmt.Fprint(p.out, "\r\x1b[K")
	}
}
