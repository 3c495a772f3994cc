package apply

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fieldwatch/fieldwatch/policies"
)

func TestANullInAWholeObjectIsAnEmptyValue(t *testing.T) {
	const configMap, custom = `{"apiVersion": "v1", "kind": "ConfigMap", `, `{"apiVersion": "example.com/v1", "kind": "Thing", `
	for name, row := range map[string]struct {
		method           policies.Method
		kind, next, want string
	}{
		"a text in an apply":  {policies.ServerSide, configMap, `"data": {"a": null}}`, `"data": {"a": ""}}`},
		"a text in a replace": {policies.Replace, configMap, `"data": {"a": null}}`, `"data": {"a": ""}}`},
		"bytes in an apply":   {policies.ServerSide, configMap, `"binaryData": {"a": null}}`, `"binaryData": {"a": ""}}`},
		"a text in a patch":   {policies.ThreeWay, configMap, `"data": {"a": null}}`, `"data": {"a": null}}`},
		"an optional field":   {policies.ServerSide, configMap, `"immutable": null}`, `"immutable": null}`},
		"a custom kind":       {policies.ServerSide, custom, `"data": {"a": null}}`, `"data": {"a": null}}`},
	} {
		t.Run(name, func(t *testing.T) {
			next, err := decode([]byte(row.kind + row.next))
			require.NoError(t, err)
			assert.JSONEq(t, row.kind+row.want, string(encode(Intent{Method: row.method, Next: next}.Wanted())))
		})
	}
}
