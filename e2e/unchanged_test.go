package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fieldwatch/fieldwatch/internal/testing/testcluster"
)

func TestTheOwnersUnchangedWritesAreNotSentAndAllOthersAre(t *testing.T) {
	for name, users := range map[string]string{
		"by name":    `policy.ownerUsers=["CN=\"a\\b\"", "kyma=` + testcluster.OwnerUser + `"]`,
		"by pattern": `policy.custom={"kyma":{"extends":"kyma","owner":{"users":["system:*:kcp-system:k*"]}}}`,
	} {
		t.Run(name, func(t *testing.T) {
			release := install(t)
			_, err := helm(t, cluster.Admin, "upgrade", "fieldwatch", chart, "-n", release.namespace,
				"--reuse-values", "--set-json=policy.ownerUsers=[]", "--set-json="+users)
			require.NoError(t, err)
			release.issue()
			log, namespace := release.start(), newNamespace(t, optIn)
			reviewsOf := func(write func()) int {
				before := metric(t, log.Server, "fieldwatch_reviews_total")
				write()
				return int(metric(t, log.Server, "fieldwatch_reviews_total") - before)
			}
			var keys []string
			for n := range 15_000 {
				keys = append(keys, fmt.Sprintf("k%d: x", n))
			}
			objects := deployment(namespace) + widget(namespace) + managed("v1", "ConfigMap", namespace, "data: {"+strings.Join(keys, ", ")+"}")
			apply := func() { ownerApplies(t, objects) }
			assert.Equal(t, 3, reviewsOf(apply))
			assert.Zero(t, reviewsOf(apply))

			kubectl(t, cluster.Dev, "-n %s set image deploy app app=hotfix", namespace)
			kubectl(t, cluster.Dev, `-n %s patch widget app --type=merge -p {"spec":{"size":2}}`, namespace)
			kubectl(t, cluster.Dev, `-n %s patch cm app -p {"data":{"k9999":"y"}}`, namespace)
			require.Len(t, log.next(t), 3)
			assert.Equal(t, 3, reviewsOf(apply))
			reclaimed := "reclaimed klm/" + testcluster.OwnerManager + " | modified "
			log.expect(t, reclaimed+container+".image", reclaimed+".spec.size", reclaimed+".data.k9999")

			require.NoError(t, cluster.Dev.Apply(testcluster.OwnerManager, deployment(namespace)))
			eventually(t, "another user under the owner's name is found", func() bool {
				return strings.Contains(log.Stderr.String(), "--owner-user=kyma="+testcluster.DevUser)
			})
			assert.Regexp(t, `ok +reach`, fieldwatch(cluster.Owner, "", "doctor").Stdout)
		})
	}
}

func TestAQuietClustersReviewsGrowByItsProbes(t *testing.T) {
	for _, values := range []string{"replicas=1", "optIn.namespaceSelector="} {
		t.Run(values, func(t *testing.T) {
			release := install(t, "--set="+values)
			release.issue()
			log := release.replica(release.address, "--probe-interval=200ms")
			eventually(t, "probes arrive", func() bool { return metric(t, log.Server, "fieldwatch_reviews_total") >= 3 })
			require.NoError(t, log.Stop())
			assert.Contains(t, fieldwatch(cluster.Admin, log.Stdout.String(), "report", "-").Stdout, "had been sent nothing but probes")
			assert.Empty(t, kubectl(t, cluster.Admin, "get fieldpolicies --field-selector=metadata.name=fieldwatch-probe -o name"))
			assert.False(t, can(release, "fieldwatch", "create fieldpolicies"))
		})
	}
}
