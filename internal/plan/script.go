package plan

import (
	_ "embed"
	"io"
	"slices"
	"strings"

	"github.com/fieldwatch/fieldwatch/internal/printable"
)

//go:embed script.sh
var scriptFunctions string

// Script writes a POSIX shell script. The text's account of each object stands above its command.
func Script(out io.Writer, plans *Plans) error {
	var script strings.Builder
	script.WriteString(scriptFunctions + "\n")
	if plans.ClusterID != "" {
		script.WriteString("require_cluster " + printable.Shell(plans.ClusterID) + ` "$@"` + "\n")
	}
	if slices.ContainsFunc(plans.Plans, func(plan Plan) bool { return plan.Patch != nil }) {
		script.WriteString("make_folder\n")
	} else {
		script.WriteString("echo 'The plan has no patch.'\n")
	}
	for i := range plans.Plans {
		plan := &plans.Plans[i]
		var account strings.Builder
		page := printable.NewPage(&account)
		writePlan(page, plan)
		_ = page.Flush() // A Builder takes everything.
		script.WriteString("\n")
		for line := range strings.Lines(strings.TrimSuffix(account.String(), "\n")) {
			script.WriteString("# " + line)
		}
		if plan.Patch != nil {
			object := plan.resource.Resource + "." + plan.resource.Version + "." + plan.resource.Group + "/" + plan.Name
			words := []string{"revert", printable.Shell(plan.Namespace), printable.Shell(object), printable.Shell(printable.Text(string(encode(plan.Patch)))), `"$@"`}
			script.WriteString(strings.Join(words, " ") + "\n")
		}
	}
	script.WriteString("\nexit \"$failed\"\n")
	_, err := io.WriteString(out, script.String())
	return err
}
