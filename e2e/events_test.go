package e2e

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	admissionv1 "k8s.io/api/admissionregistration/v1"
)

func TestEventsAreOffUnlessAskedFor(t *testing.T) {
	release := install(t)
	assert.Equal(t, admissionv1.SideEffectClassNone, *release.registration().Webhooks[0].SideEffects)
	assert.False(t, can(release, "fieldwatch", "create events"))
	assert.NotContains(t, release.pod().Containers[0].Args, "--events")
}

func TestAnEventNamesTheWriterAndNoValue(t *testing.T) {
	release := install(t, "--set=events.enabled=true")
	release.issue()
	log, namespace := release.start(), newNamespace(t, optIn)
	for _, webhook := range release.registration().Webhooks {
		assert.Equal(t, admissionv1.SideEffectClassNoneOnDryRun, *webhook.SideEffects)
	}
	assert.False(t, can(release, "fieldwatch", "list events"))
	ownerApplies(t, deployment(namespace))
	kubectl(t, cluster.Dev, "-n %s label deploy app dry=run --dry-run=server", namespace)
	kubectl(t, cluster.Dev, "-n %s set image deploy app app=hotfix", namespace)
	var described string
	eventually(t, "the Event is there", func() bool {
		described = kubectl(t, cluster.Admin, "-n %s describe deploy app", namespace)
		return strings.Contains(described, "UnexpectedWrite")
	})
	assert.Regexp(t, `Warning +UnexpectedWrite .* fieldwatch +dev@example.com \(kubectl-set\) changed \S+\.image \(policy kyma\)`, described)
	assert.NotRegexp(t, "hotfix|labels.dry", kubectl(t, cluster.Admin, "-n %s get events -o yaml", namespace))
	assert.Len(t, log.next(t), 1)
}
