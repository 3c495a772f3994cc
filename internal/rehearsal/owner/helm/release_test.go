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
	manifests, _, err := revision{Manifest: `# Source: shop/templates/empty.yaml
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}
---
{apiVersion: v1, kind: List, items: [{apiVersion: v1, kind: Secret, metadata: {name: b, namespace: other}}]}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: c, namespace: shop}}`}.inventory("shop", isNamespaced)
	require.NoError(t, err)
	var names []string
	for key := range manifests {
		names = append(names, cluster.KeyOf(manifests.Manifest(key)).String())
	}
	slices.Sort(names)
	assert.Equal(t, []string{"ClusterRole c", "ConfigMap shop/a", "Secret other/b"}, names)
	_, _, err = revision{Manifest: "# A chart may render nothing.\n"}.inventory("shop", isNamespaced)
	assert.NoError(t, err)
}

func TestAReleaseIsBoundedAndItsValuesAreNeverQuoted(t *testing.T) {
	stored, err := unpack[revision](pack(`{"config":{"password":"hunter2"},"manifest":"m","apply_method":"ssa"}`))
	require.NoError(t, err)
	assert.Equal(t, revision{Manifest: "m", ApplyMethod: "ssa"}, stored)

	_, err = unpack[revision](pack(`{"config":"` + strings.Repeat("x", maxReleaseBytes) + `"}`))
	assert.ErrorIs(t, err, errReleaseTooLarge)
	for _, damaged := range []string{"hunter2", pack(`{"config":{"password":hunter2}}`), pack(`{"manifest":["hunter2"]}`)} {
		_, err = unpack[revision](damaged)
		assert.Equal(t, errDamagedRelease, err)
	}
}

func FuzzRelease(f *testing.F) {
	f.Add(`{"manifest":"---\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\n","apply_method":"ssa"}`)
	f.Add(`{"name":"shop","info":{"status":"pending-upgrade"},"manifest":"# Source: a/crds/b\nkind: A","hooks":[{"manifest":"{}"}]}`)
	f.Add("Pulled: a\nDigest: b\n---\n# Source: shop/crds/a.yaml\n{apiVersion: v1, kind: A, metadata: {name: a}}")
	f.Fuzz(func(t *testing.T, text string) {
		if rendering, err := ReadRendering([]byte(text)); err == nil && rendering != nil {
			assert.LessOrEqual(t, len(rendering.folderCRDs), len(rendering.Manifests))
		}
		checkThatItIsADryRun(t, strings.Split(text, " "))
		stored, err := unpack[revision](pack(text))
		manifests, _, manifestErr := stored.inventory("shop", isNamespaced)
		if err != nil || manifestErr != nil {
			return
		}
		name := types.NamespacedName{Namespace: "shop", Name: "shop"}
		for key := range manifests {
			assert.Equal(t, name, ReleaseOf(new(Owner).Mark(Component(name), manifests.Manifest(key)).GetAnnotations()))
		}
	})
}
