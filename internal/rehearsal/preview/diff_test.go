package preview_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fieldwatch/fieldwatch/internal/rehearsal/preview"
	. "github.com/fieldwatch/fieldwatch/internal/testing/testowner"
)

func withFile(lines ...string) string {
	return strings.Replace(ConfigMap, "info", fmt.Sprintf("%q", strings.Join(lines, "\n")+"\n"), 1)
}

func TestADiff(t *testing.T) {
	const secret = "{apiVersion: v1, kind: Secret, metadata: {name: app}, data: {a: eA==, b: eA==}}"
	const file = "@@ -2,7 +2,7 @@\n data:\n   level: |\n"
	for name, row := range map[string]struct {
		last, next, edit string
		showsValues      bool
		want             string
	}{
		"a file, by line": {
			last: withFile("a", "b"), next: withFile("a", "c"), showsValues: true, want: file + "     a\n-    b\n+    c\n kind",
		},
		"a file that is withheld": {
			last: withFile("a", "b"), next: withFile("a", "c"), want: file + "     (withheld)\n-    (withheld)\n+    (withheld)\n kind",
		},
		"a Secret, even on request": {
			last: secret, next: strings.Replace(secret, "b: eA", "b: eQ", 1), showsValues: true,
			want: "   a: (withheld)\n-  b: (withheld)\n+  b: (withheld)\n kind: Secret\n",
		},
		"an edit": {
			last: Deployment, next: Deployment, edit: "spec: {replicas: 5}",
			want: "@@ takes away an edit by kubectl-edit\n   name: app\n   namespace: shop\n spec:\n-  replicas: 5\n+  replicas: 2\n",
		},
		"a new object": {
			last: ConfigMap, next: Join(ConfigMap, Deployment),
			want: "+    spec:\n+      containers:\n+      - image: app:1\n+        name: app\n",
		},
		"a deleted one": {last: Deployment, next: "", want: " +0,0 @@\n-apiVersion: apps/v1\n-kind: Deployment\n"},
	} {
		w := New(t)
		w.Diffs, w.ShowsValues = true, row.showsValues
		w.Install(Revision{}, row.last)
		if row.edit != "" {
			w.Edit("kubectl-edit", row.last, row.edit)
		}
		w.DryRun("upgrade", "", row.next)
		diff := w.Preview().Objects[0].Diff
		assert.Contains(t, diff, row.want, name)
		assert.NotRegexp(t, "managedFields|resourceVersion|status", diff, name)
	}
}

func TestBoundConsentIsForOneEdit(t *testing.T) {
	for name, row := range map[string]struct{ manifest, first, second string }{
		"a value that is shown": {Deployment, "spec: {replicas: 5}", "spec: {replicas: 6}"},
		"one that is withheld":  {ConfigMap, "data: {level: first}", "data: {level: second}"},
	} {
		w := New(t)
		w.Install(Revision{}, row.manifest)
		w.DryRun("upgrade", "", row.manifest)
		w.Edit("kubectl-edit", row.manifest, row.first)
		object := w.Preview().Objects[0]
		forms := []string{"*/app@" + object.Binding, "*/app:" + object.Findings[0].Path + "@" + object.Findings[0].Binding}
		for _, want := range []preview.GateState{preview.Open, preview.Shut} {
			for _, form := range forms {
				w.Accept = []string{form}
				require.Equal(t, want, w.Preview().Gate(preview.Undoes), "%s: %s", name, form)
			}
			w.Edit("kubectl-edit", row.manifest, row.second)
		}
	}
}

func TestAnyChangeShutsTheMildestGate(t *testing.T) {
	w := New(t)
	w.Install(Revision{}, Deployment)
	w.DryRun("upgrade", "", Deployment, Marked(ConfigMap, "annotations: {helm.sh/hook: pre-upgrade}"))
	w.Diffs, w.Accept = true, []string{"*"}
	assert.Equal(t, preview.Open, w.Preview().Gate(preview.Updates))
	assert.Equal(t, preview.Open, preview.Finding{Verdict: preview.Leaves}.Gate(preview.Updates), "what stays is no change")
	w.SetImage()
	assert.Equal(t, preview.Shut, w.Preview().Gate(preview.Updates))
}
