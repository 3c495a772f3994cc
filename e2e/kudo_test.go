package e2e

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

const kudosManifest = "kudo.dev/last-applied-configuration"

// newKUDO has KUDO create a StatefulSet, with the markers that it adds at each level.
func newKUDO(t *testing.T) *owned {
	const template = `{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: app, labels: {LABELS}}, spec: {
  selector: {matchLabels: {app: db}},
  template: {metadata: {labels: {app: db, LABELS}}, spec: {containers: [{name: app, image: db}]}},
  volumeClaimTemplates: [{metadata: {name: data, labels: {LABELS}},
    spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]}}`
	o := newOwned(t, template)
	sent := o.marked("annotations: {kudo.dev/plan: deploy, " + kudosManifest + ": '{}'}")
	o.owner(strings.ReplaceAll(sent, "LABELS", "heritage: kudo, kudo.dev/instance: db"), "create --field-manager=manager -f -")
	o.desired = strings.ReplaceAll(template, "LABELS", "")
	return o
}

func TestKUDOsTemplatesNeedNotHaveItsLabels(t *testing.T) {
	got := newKUDO(t).previewDesired()
	assert.Empty(t, got.gists)
	assert.Zero(t, got.exitCode)
}

func TestALostLastManifestStopsKUDOAndTheAdviceRecoversIt(t *testing.T) {
	log, o := serve(t, "--policy=kudo"), newKUDO(t)
	scan := func(args ...string) (string, int) {
		result := fieldwatch(cluster.Admin, "", append(args, "scan", "--policy=kudo", "-n", o.namespace, "--exit-code")...)
		return result.Stdout, result.ExitCode
	}
	const advice = "kubectl annotate KIND NAME " + kudosManifest + "='{}'"
	o.kubectl("annotate sts app %s-", kudosManifest)

	table, exitCode := scan()
	assert.Equal(t, 1, exitCode)
	assert.Contains(t, table, advice)
	got := o.preview()
	assert.Equal(t, []string{"fails StatefulSet/app"}, got.gists)
	assert.Contains(t, got.Objects[0].Reason, advice)
	gists, evidence := log.outlooks(t)
	assert.Equal(t, []string{"unknown .metadata.annotations." + kudosManifest}, gists)
	assert.Contains(t, evidence, advice)
	stuck, _ := scan("-ojson")
	gists, evidence = outlooks(t, stuck)
	assert.Equal(t, []string{"unknown"}, gists)
	assert.Contains(t, evidence, advice)

	o.kubectl("annotate sts app %s={}", kudosManifest)
	got = o.previewDesired()
	assert.NotEqual(t, "fails", string(got.Verdict()))
	recovered, _ := scan("-ojson")
	gists, _ = outlooks(t, stuck+recovered)
	assert.Contains(t, gists, "resolved")

	o.kubectl("annotate sts app %s- kudo.dev/plan-", kudosManifest)
	_, exitCode = scan()
	assert.Zero(t, exitCode, "KUDO gets by on an object without any annotation")
}
