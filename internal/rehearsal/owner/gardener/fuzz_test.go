package gardener

import (
	"bytes"
	"errors"
	"io"
	"testing"

	"github.com/andybalholm/brotli"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fieldwatch/fieldwatch/internal/cluster"
	"github.com/fieldwatch/fieldwatch/internal/fields/rawjson"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/owner"
)

func FuzzManifests(f *testing.F) {
	const text = "{apiVersion: v1, kind: ConfigMap, metadata: {name: app}}"
	var packed bytes.Buffer
	packer := brotli.NewWriter(&packed)
	_, err := io.WriteString(packer, text)
	require.NoError(f, errors.Join(err, packer.Close()))
	f.Add("all.yaml", []byte(text))
	f.Add("all.yaml.br", packed.Bytes())
	client := &cluster.Client{Kinds: &cluster.Kinds{}}
	f.Fuzz(func(t *testing.T, name string, content []byte) {
		found, count := manifests{byKey: owner.Inventory{}}, 0
		_ = found.add(client, name, content, func() { count++ }) // What came before a fault must be whole too.
		assert.LessOrEqual(t, len(found.byKey), count)
		for key, manifest := range found.byKey {
			assert.NotEmpty(t, key.Namespace)
			assert.True(t, rawjson.Value{Text: manifest}.IsMap())
		}
	})
}
