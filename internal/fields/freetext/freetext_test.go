package freetext

import (
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"
)

func parse(t *testing.T, text string) *unstructured.Unstructured {
	object := &unstructured.Unstructured{}
	require.NoError(t, yaml.Unmarshal([]byte(text), &object.Object))
	return object
}

func TestWhereFreeTextIs(t *testing.T) {
	const pod, gadget = "apiVersion: v1, kind: Pod, ", "apiVersion: example.com/v1, kind: Gadget, "
	for text, want := range map[string]bool{
		pod + "spec: {containers: [{env: [{name: A, value: x}]}]}":                                  true,
		pod + "spec: {containers: [{env: [{name: A, value: 1234}]}]}":                               true,
		pod + "spec: {containers: [{args: [x]}]}":                                                   true,
		pod + "spec: {containers: [{lifecycle: {preStop: {exec: {command: [x]}}}}]}":                true,
		pod + "spec: {containers: [{livenessProbe: {httpGet: {httpHeaders: [{value: x}]}}}]}":       true,
		pod + "spec: {containers: [{livenessProbe: {httpGet: {path: '/?token=x'}}}]}":               true,
		pod + "spec: {volumes: [{csi: {volumeAttributes: {password: x}}}]}":                         true,
		pod + "metadata: {annotations: {a: x}}":                                                     true,
		"apiVersion: v1, kind: ConfigMap, binaryData: {a: x}":                                       true,
		"apiVersion: apps/v1, kind: DaemonSet, spec: {template: {metadata: {annotations: {a: x}}}}": true,
		gadget + "spec: {anything: [x]}":                                                            true,

		pod + "spec: {containers: [{image: x, env: [{name: A, valueFrom: {secretKeyRef: {name: x}}}]}]}": false,
		pod + "spec: {tolerations: [{value: x}]}":                                                        false,
		gadget + "metadata: {name: x, labels: {a: x}}, spec: {size: 1, isOn: true}":                      false,
	} {
		object := parse(t, "{"+text+"}").Object
		assert.Equal(t, want, Top(object).Has(object), text)
	}
}

func TestScrub(t *testing.T) {
	texts := Of(parse(t, `{apiVersion: v1, kind: ConfigMap, metadata: {name: shop, annotations: {release: shop},
  labels: {a: more-info}}, data: {
  short: "1", plain: info, odd: "a<b\"c", url: "postgres://app:Tr0ub4dor@db", flag: "--password=swordfish",
  file: "The field is invalid\n-----BEGIN-----\nMIIEvQ+x/Y\n"}}`), nil)
	for message, want := range map[string]string{
		`Invalid value: "1": must be greater than 1`: `Invalid value: "(withheld)": must be greater than 1`,
		`info is too much information`:               `(withheld) is too much information`,
		`"a<b\"c" or "a\u003cb\"c"`:                  `"(withheld)" or "(withheld)"`,
		`Tr0ub4dor and swordfish are weak`:           `(withheld) and (withheld) are weak`,
		`near "-----BEGIN-----\nMIIEvQ+x/Y"`:         `near "(withheld)\n(withheld)"`,
		`more-info is a label`:                       `more-info is a label`,
		`the field of "shop" is invalid`:             `the field of "shop" is invalid`,
	} {
		assert.Equal(t, want, texts.Scrub(message))
	}
}

func FuzzScrub(f *testing.F) {
	f.Add("hunter2", "before", "after")
	f.Fuzz(func(t *testing.T, text, before, after string) {
		quoted := strconv.Quote(text)
		if text != "" && !strings.Contains(before+Withheld+after, `"`) && !strings.Contains(Withheld, text) {
			assert.NotContains(t, Texts{Free: []string{text}}.Scrub(before+quoted+after), quoted)
		}
	})
}
