package gardener

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/andybalholm/brotli"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/fieldwatch/fieldwatch/internal/cluster"
	"github.com/fieldwatch/fieldwatch/internal/fields/rawjson"
	"github.com/fieldwatch/fieldwatch/internal/input/manifest"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/owner"
)

// maxManifestBytes bounds what one key of a Secret unpacks to.
const maxManifestBytes = 64 << 20

// manifests are those in a ManagedResource's Secrets.
type manifests struct {
	byKey owner.Inventory
	// areApplied is false if the resource manager has yet to see them.
	areApplied bool
}

// readManifests returns none if a Secret is not the user's to read.
func readManifests(ctx context.Context, c *cluster.Client, managed *cluster.Decoded[managedResource]) (manifests, error) {
	found, checksum := manifests{byKey: owner.Inventory{}}, sha256.New()
	for _, ref := range managed.Content.Spec.SecretRefs {
		key := cluster.Key{GroupKind: schema.GroupKind{Kind: "Secret"}, Namespace: managed.Metadata.Namespace, Name: ref.Name}
		secret, err := cluster.GetOnce[corev1.Secret](ctx, c, key)
		if apierrors.IsForbidden(err) {
			return manifests{}, nil
		} else if err != nil {
			return manifests{}, fmt.Errorf("%s: %w", key, err)
		}
		for _, name := range slices.Sorted(maps.Keys(secret.Content.Data)) {
			packed := secret.Content.Data[name]
			// The resource manager's checksum has each key once for each of its objects.
			if err := found.add(c, name, packed, func() { checksum.Write(packed) }); err != nil {
				return manifests{}, fmt.Errorf("%s, key %s: %w", key, name, err)
			}
		}
	}
	applied := managed.Content.Status.SecretsDataChecksum
	found.areApplied = applied == "" || applied == hex.EncodeToString(checksum.Sum(nil))
	return found, nil
}

func (m manifests) add(c *cluster.Client, name string, text []byte, counted func()) (err error) {
	if strings.HasSuffix(name, ".br") {
		text, err = io.ReadAll(io.LimitReader(brotli.NewReader(bytes.NewReader(text)), maxManifestBytes+1))
		if err != nil || len(text) > maxManifestBytes {
			return errors.New("it is not Brotli, or unpacks to more than 64 MiB")
		}
	}
	err = manifest.Read(bytes.NewReader(text), func(json rawjson.Value) {
		if json.Get("metadata", "annotations", modeKey).Str() == "Ignore" {
			return
		}
		kind := schema.FromAPIVersionAndKind(json.Get("apiVersion").Str(), json.Get("kind").Str()).GroupKind()
		key := cluster.Key{GroupKind: kind, Name: json.Get("metadata", "name").Str()}
		if c.IsNamespaced(kind) {
			key.Namespace = cmp.Or(json.Get("metadata", "namespace").Str(), metav1.NamespaceDefault)
		}
		m.byKey[key] = json.Text
		counted()
	})
	if errors.Is(err, manifest.ErrNoObjects) {
		return nil
	}
	return err
}
