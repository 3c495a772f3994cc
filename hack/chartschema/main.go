// Command chartschema copies the schema of a FieldPolicy's spec from its CRD into the chart's
// values.schema.json, so that policy.custom takes exactly the keys that a policy has.
package main

import (
	"cmp"
	"encoding/json"
	"log"
	"os"
	"path/filepath"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"

	"github.com/fieldwatch/fieldwatch/internal/fields/rawjson"
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: chartschema CHART")
	}
	if err := update(os.Args[1]); err != nil {
		log.Fatal(err)
	}
}

func update(chart string) error {
	schemaFile := filepath.Join(chart, "values.schema.json")
	schemaText, schemaErr := os.ReadFile(schemaFile)
	crdText, crdErr := os.ReadFile(filepath.Join(chart, "crds", "fieldwatch.dev_fieldpolicies.yaml"))
	if err := cmp.Or(schemaErr, crdErr); err != nil {
		return err
	}
	var crd apiextensionsv1.CustomResourceDefinition
	if err := yaml.Unmarshal(crdText, &crd); err != nil {
		return err
	}
	keys := strict(crd.Spec.Versions[0].Schema.OpenAPIV3Schema.Properties["spec"])
	keys.Description = "Generated from the FieldPolicy CRD by `make generate`."
	generated, encodeErr := json.Marshal(keys)
	schema, indexErr := rawjson.Index(string(schemaText))
	if err := cmp.Or(encodeErr, indexErr); err != nil {
		return err
	}
	updated := strings.Replace(string(schemaText), schema.Get("definitions", "policyKeys").Text, string(generated), 1)
	return os.WriteFile(schemaFile, []byte(updated), 0o600)
}

// strict refuses unknown keys, and leaves out what only Kubernetes reads.
func strict(schema apiextensionsv1.JSONSchemaProps) apiextensionsv1.JSONSchemaProps {
	schema.Description = ""
	schema.XValidations = nil
	schema.XListType = nil
	if schema.Items != nil {
		schema.Items.Schema = new(strict(*schema.Items.Schema))
	}
	for name, property := range schema.Properties {
		schema.Properties[name] = strict(property)
		schema.AdditionalProperties = &apiextensionsv1.JSONSchemaPropsOrBool{Allows: false}
	}
	return schema
}
