package e2e

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/fieldwatch/fieldwatch/internal/records/report"
)

// owned is a namespace in which the owner's user plays a controller with kubectl.
type owned struct {
	*shop
	// desired is what the controller was given, without the markers that it adds.
	desired string
}

func newOwned(t *testing.T, desired string) *owned {
	return &owned{shop: &shop{T: t, namespace: newNamespace(t, optIn)}, desired: desired}
}

// owner runs kubectl as the owner. NAMESPACE in the input stands for the test's.
func (o *owned) owner(input, command string) {
	o.Helper()
	kubectlWith(o.T, cluster.Owner, strings.ReplaceAll(input, "NAMESPACE", o.namespace), "-n %s %s", o.namespace, command)
}

// marked returns the manifest with more metadata.
func (o *owned) marked(metadata string) string {
	return strings.Replace(o.desired, "metadata: {name: app", "metadata: {"+metadata+", name: app", 1)
}

func (o *owned) previewDesired() previewed {
	return previewAs(o.T, cluster.Admin, o.desired, "-n", o.namespace, "--desired", "-")
}

func (o *owned) planDesired(args ...string) []string {
	_, gists := planned(o.T, o.desired, append(args, "-n", o.namespace, "--desired", "-")...)
	return gists
}

// outlooks returns the outlook of each finding in some records, and all of their evidence.
func outlooks(t *testing.T, records string) (gists []string, evidence string) {
	var made report.Report
	result := fieldwatch(cluster.Admin, records, "report", "-", "-o", "json")
	require.NoError(t, json.Unmarshal([]byte(result.Stdout), &made), result.Stderr)
	for _, finding := range made.Findings {
		gists = append(gists, strings.TrimSpace(fmt.Sprint(finding.Outlook, " ", strings.TrimPrefix(finding.Path, container))))
		evidence += fmt.Sprint(finding.Evidence)
	}
	return gists, evidence
}

func (l *log) outlooks(t *testing.T) (gists []string, evidence string) {
	l.next(t)
	return outlooks(t, l.Stdout.String())
}
