package testowner

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"fmt"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// Revision is one of the Helm release shop. The zero value is the first, deployed client-side by Helm itself.
type Revision struct {
	Number       int
	Status       string
	IsServerSide bool
	// Namespace is the release's, if that is not shop.
	Namespace string
	// StoredIn is the namespace of its record, if that is another.
	StoredIn string
	Manager  string
	// Description is what `helm history` shows, and Values are the user's, as JSON.
	Description, Values string
}

// Install stores a revision, and writes its objects as Helm does.
func (w *World) Install(revision Revision, manifests ...string) {
	w.Store(revision, manifests...)
	namespace := cmp.Or(revision.Namespace, "shop")
	for _, manifest := range manifests {
		object := w.Parse(manifest)
		object.SetNamespace(cmp.Or(object.GetNamespace(), namespace))
		for _, marker := range [][3]string{
			{"labels", "app.kubernetes.io/managed-by", "Helm"},
			{"annotations", "meta.helm.sh/release-name", "shop"},
			{"annotations", "meta.helm.sh/release-namespace", namespace},
		} {
			require.NoError(w, unstructured.SetNestedField(object.Object, marker[2], "metadata", marker[0], marker[1]))
		}
		if revision.IsServerSide {
			w.apply(cmp.Or(revision.Manager, "helm"), object)
		} else {
			w.create(cmp.Or(revision.Manager, "helm"), object)
		}
	}
}

// DryRun gives the next command what `helm upgrade --dry-run=server -o json` prints. Helm 3 has no method.
func (w *World) DryRun(status, method string, manifests ...string) {
	text, err := json.Marshal(struct {
		Name      string            `json:"name"`
		Namespace string            `json:"namespace"`
		Info      map[string]string `json:"info"`
		Manifest  string            `json:"manifest"`
		Method    string            `json:"apply_method,omitempty"`
	}{"shop", "shop", map[string]string{"status": "pending-" + status}, Join(manifests...), method})
	require.NoError(w, err)
	w.Desired = string(text)
}

// Store writes a revision's record alone.
func (w *World) Store(revision Revision, manifests ...string) {
	namespace, number := cmp.Or(revision.Namespace, "shop"), max(revision.Number, 1)
	record := map[string]any{
		"name": "shop", "namespace": namespace, "manifest": Join(manifests...), "apply_method": "csa",
		"info": map[string]string{"description": revision.Description}, "config": json.RawMessage(cmp.Or(revision.Values, "null")),
	}
	if revision.IsServerSide {
		record["apply_method"] = "ssa"
	}
	var packed bytes.Buffer
	zipper := gzip.NewWriter(&packed)
	require.NoError(w, cmp.Or(json.NewEncoder(zipper).Encode(record), zipper.Close()))
	encode := base64.StdEncoding.EncodeToString
	w.Apply("Helm", fmt.Sprintf(`{apiVersion: v1, kind: Secret, data: {release: %q},
  metadata: {name: sh.helm.release.v1.shop.v%d, namespace: %s, labels: {owner: helm, name: shop, version: "%[2]d", status: %[4]s}}}`,
		encode([]byte(encode(packed.Bytes()))), number, cmp.Or(revision.StoredIn, namespace), cmp.Or(revision.Status, "deployed")))
}
