package render

import (
	"cmp"
	"io"
	"math"
	"strings"

	"github.com/fieldwatch/fieldwatch/internal/printable"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/plan"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/revert"
)

// PlanScript writes a POSIX shell script that hands the plan to `fieldwatch revert`. Its comments are the plan's text.
func PlanScript(out io.Writer, plans *plan.Plans) error {
	var text, saved, script strings.Builder
	if err := cmp.Or(PlanText(&text, plans, math.MaxInt), PlanJSON(&saved, plans)); err != nil {
		return err
	}
	script.WriteString("#!/bin/sh\n")
	script.WriteString("# Made by fieldwatch plan. Read it before you run it. Arguments, such as --context, say how to connect.\n#\n")
	for line := range strings.Lines(text.String()) {
		script.WriteString(strings.TrimSpace("# "+line) + "\n")
	}
	// No line of JSON can be the last word, and the escapes for control characters mean the same in JSON.
	script.WriteString(revert.FindProgram + `exec "$fieldwatch" revert --yes --plan - "$@" <<'END_OF_PLAN'` + "\n")
	script.WriteString(printable.Lines(saved.String()) + "END_OF_PLAN\n")
	_, err := io.WriteString(out, script.String())
	return err
}
