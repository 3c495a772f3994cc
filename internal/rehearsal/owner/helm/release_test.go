package helm

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/fieldwatch/fieldwatch/internal/cluster"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/owner"
)

func pack(text string) string {
	var zipped bytes.Buffer
	writer := gzip.NewWriter(&zipped)
	_, _ = writer.Write([]byte(text)) // A Buffer takes everything.
	_ = writer.Close()
	return base64.StdEncoding.EncodeToString(zipped.Bytes())
}

func isNamespaced(kind schema.GroupKind) bool { return kind.Kind != "ClusterRole" }

func TestAReleaseGivesItsNamespaceToManifestsThatNameNone(t *testing.T) {
	release := Release{Name: types.NamespacedName{Namespace: "shop", Name: "shop"}}
	require.NoError(t, release.readManifests(`# Source: shop/templates/empty.yaml
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}
---
{apiVersion: v1, kind: List, items: [{apiVersion: v1, kind: Secret, metadata: {name: b, namespace: other}}]}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: c, namespace: shop}}`, isNamespaced))
	var names []string
	for key := range release.Manifests {
		names = append(names, cluster.KeyOf(release.Manifests.Manifest(key)).String())
	}
	slices.Sort(names)
	assert.Equal(t, []string{"ClusterRole c", "ConfigMap shop/a", "Secret other/b"}, names)
	assert.NoError(t, release.readManifests("# A chart may render nothing.\n", isNamespaced))
}

func TestAReleaseIsBoundedAndItsValuesAreNeverQuoted(t *testing.T) {
	stored, err := unpack(pack(`{"config":{"password":"hunter2"},"manifest":"m","apply_method":"ssa"}`))
	require.NoError(t, err)
	assert.Equal(t, revision{Manifest: "m", ApplyMethod: "ssa"}, stored)

	_, err = unpack(pack(`{"config":"` + strings.Repeat("x", maxReleaseBytes) + `"}`))
	assert.ErrorIs(t, err, errReleaseTooLarge)
	for _, damaged := range []string{"hunter2", pack(`{"config":{"password":hunter2}}`), pack(`{"manifest":["hunter2"]}`)} {
		_, err = unpack(damaged)
		assert.Equal(t, errDamagedRelease, err)
	}
}

func FuzzRelease(f *testing.F) {
	f.Add(`{"manifest":"---\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\n","apply_method":"ssa"}`)
	f.Fuzz(func(t *testing.T, text string) {
		stored, err := unpack(pack(text))
		release := Release{Name: types.NamespacedName{Namespace: "shop", Name: "shop"}}
		if err != nil || release.readManifests(stored.Manifest, isNamespaced) != nil {
			return
		}
		for key := range release.Manifests {
			assert.True(t, release.mayAdopt(new(Owner).Mark(owner.Component{Record: release.Name}, release.Manifests.Manifest(key))))
		}
	})
}
