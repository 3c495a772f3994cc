package e2e

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fieldwatch/fieldwatch/internal/testing/testcluster"
)

func installPolicyDefinitions(t *testing.T) {
	kubectl(t, cluster.Admin, "apply --server-side --force-conflicts -f %s/crds", chart)
	require.NoError(t, cluster.AwaitKinds())
	t.Cleanup(func() { kubectl(t, cluster.Admin, "delete fieldpolicies,fieldpolicybindings --all") })
}

func stored(kind, name, spec string) string {
	return manifest("fieldwatch.dev/v1alpha1", kind, "", name, nil, "spec: "+spec)
}

func teamPolicy(name, more string) string {
	return stored("FieldPolicy", name, fmt.Sprintf("{managed: {heldByOwner: true}, owner: {managers: [%s], users: [%q]}, %s}",
		testcluster.OwnerManager, testcluster.OwnerUser, more))
}

func binding(name, policy, actions, team string) string {
	return stored("FieldPolicyBinding", name,
		fmt.Sprintf("{policyName: %s, %s matchResources: {namespaceSelector: {matchLabels: {team: %s}}}}", policy, actions, team))
}

// awaitReady waits for the reason of an object's Ready condition, for its current generation.
func awaitReady(t *testing.T, object, reason string) {
	t.Helper()
	const columns = "{.status.conditions[0].reason},{.status.conditions[0].observedGeneration},{.metadata.generation}"
	eventually(t, object+" is "+reason, func() bool {
		state := strings.Split(kubectl(t, cluster.Admin, "get %s -o jsonpath=%s", object, columns), ",")
		return state[0] == reason && state[1] == state[2]
	})
}

func TestBindings(t *testing.T) {
	installPolicyDefinitions(t)
	release := install(t)
	release.issue()
	log := release.start()
	release.replica("")
	team, other := newNamespace(t, optIn, "team=a"), newNamespace(t, optIn)
	ownerApplies(t, configMap(team)+configMap(other))
	// judges waits until a new write is judged by just these policies, and checks that a scan agrees.
	writes := 0
	judges := func(namespace string, want ...string) {
		t.Helper()
		eventually(t, fmt.Sprint(want, " judge"), func() bool {
			writes++
			kubectl(t, cluster.Dev, "-n %s annotate cm app --overwrite n=%d", namespace, writes)
			var got []string
			for _, record := range log.next(t) {
				got = append(got, record.Policy)
			}
			return assert.ObjectsAreEqual(want, got)
		})
		var scanned []string
		records, _ := inventory(t, "", "-n", namespace, "cm")
		for _, record := range records {
			if len(record.Managers) > 0 {
				scanned = append(scanned, record.Policy)
			}
		}
		assert.Equal(t, want, scanned)
	}
	apply := func(manifests string) { require.NoError(t, cluster.Admin.Apply("test", manifests)) }

	apply(binding("a", "strict", "", "a") + binding("again", "strict", "", "a"))
	awaitReady(t, "fieldpolicybinding/a", "PolicyNotFound")
	judges(team, "kyma")

	apply(teamPolicy("strict", "") + teamPolicy("second", "") + binding("second", "second", "", "a") +
		teamPolicy("broken", "allow: [{kinds: [apps/v1]}]") + binding("broken", "broken", "", "a"))
	awaitReady(t, "fieldpolicybinding/a", "Bound")
	awaitReady(t, "fieldpolicybinding/broken", "PolicyInvalid")
	awaitReady(t, "fieldpolicy/broken", "Invalid")
	assert.Contains(t, kubectl(t, cluster.Admin, "get fieldpolicy broken -o jsonpath={.status.conditions[0].message}"),
		"spec.allow[0].kinds[0]")
	assert.Regexp(t, `NAME +OWNER +READY +REASON +BOUND +AGE\nbroken +\S+ +False +Invalid`, kubectl(t, cluster.Admin, "get fieldpolicies"))
	const versions = "get fieldpolicy/broken fieldpolicybinding/broken fieldpolicybinding/a -o jsonpath={.items[*].metadata.resourceVersion}"
	settled := kubectl(t, cluster.Admin, versions)
	judges(team, "second", "strict")
	judges(other, "kyma")

	apply(teamPolicy("second", "allow: [{managers: [kubectl-annotate]}]"))
	judges(team, "strict")
	kubectl(t, cluster.Admin, "label namespace %s team=a", other)
	judges(other, "strict")
	assert.Equal(t, settled, kubectl(t, cluster.Admin, versions), "two replicas leave a settled status alone")

	kubectl(t, cluster.Admin, "delete fieldpolicies strict second")
	judges(team, "kyma")
}

func TestTheSchemaRefusesAndExplains(t *testing.T) {
	installPolicyDefinitions(t)
	for object, cause := range map[string]string{
		binding("x", "x", "validationActions: [Deny],", "a"):                `Unsupported value: "Deny"`,
		teamPolicy("x", "allow: [{}]"):                                      "spec.allow[0]",
		teamPolicy("x", "allow: [{fields: [spec]}]"):                        "spec.allow[0].fields[0]",
		stored("FieldPolicy", "x", "{managed: {}, owner: {managers: [a]}}"): "give labels, annotations or heldByOwner",
	} {
		assert.ErrorContains(t, cluster.Admin.Apply("test", object), cause)
	}
	for _, preset := range []string{"argocd", "flux", "gardener", "helm", "kudo", "kyma"} {
		kubectl(t, cluster.Admin, "apply -f %s", policyFile(t, preset, ""))
	}
	eventually(t, "the schema is published", func() bool {
		result, _ := cluster.Admin.Kubectl("", "explain", "fieldpolicy.spec.owner.users")
		return strings.Contains(result.Stdout, "who the owner authenticates as")
	})
}

func TestWarningsAndAuditAnnotations(t *testing.T) {
	installPolicyDefinitions(t)
	require.NoError(t,
		cluster.Admin.Apply("test", teamPolicy("shop", "logValues: true")+binding("shop", "shop", "validationActions: [Audit, Warn],", "warned")))
	namespace := newNamespace(t, optIn, "team=warned")
	log := serve(t)
	ownerApplies(t, configMap(namespace))

	result := kubectlWith(t, cluster.Dev, "", `-n %s patch cm app -p {"data":{"a":"%s"}}`, namespace, strings.Repeat("9", 1000))
	assert.Equal(t, "configmap/app patched\n", result.Stdout)
	assert.Equal(t, "Warning: fieldwatch: .data.a is managed by "+testcluster.OwnerManager+" (shop)\n", result.Stderr)
	field := log.expect(t, unexpected+"kubectl-patch taken | modified .data.a")[0].Fields[0]
	assert.Equal(t, []string{"1", strings.Repeat("9", 253) + "…"}, []string{*field.Old, *field.New})

	eventually(t, "the API server's audit log has the finding", func() bool {
		events, err := os.ReadFile(auditLog)
		require.NoError(t, err)
		return strings.Contains(string(events),
			`"namespaces.fieldwatch.dev/findings":"[{\"event\":\"unexpected-write\",\"reason\":\"unknown-manager\",\"policy\":\"shop\"`)
	})
}

func TestServeCarriesOnWithoutTheDefinitions(t *testing.T) {
	kubectl(t, cluster.Admin, "delete --ignore-not-found -f %s/crds", chart)
	log, namespace := serve(t), newNamespace(t, optIn, "team=late")
	ownerApplies(t, configMap(namespace))
	kubectl(t, cluster.Dev, "-n %s label cm app team=a", namespace)
	assert.Equal(t, "kyma", log.expect(t, labelled)[0].Policy)

	installPolicyDefinitions(t)
	require.NoError(t, cluster.Admin.Apply("test", teamPolicy("late", "")+binding("late", "late", "", "late")))
	awaitReady(t, "fieldpolicybinding/late", "Bound")
	assert.Equal(t, 1, strings.Count(log.Stderr.String(), "CRDs are not installed"))
}
