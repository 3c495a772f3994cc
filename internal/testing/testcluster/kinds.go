package testcluster

import (
	"context"
	"encoding/json"
	"path/filepath"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
)

// InstallTestKinds adds the end-to-end tests' own kinds, and cert-manager's.
func (c *Cluster) InstallTestKinds() error {
	module, err := Run(Command("", "go", "list", "-m", "-f", "{{.Dir}}", "github.com/cert-manager/cert-manager"), "")
	if err != nil {
		return err
	}
	certManager := filepath.Join(strings.TrimSpace(module.Stdout), "deploy", "crds")
	if _, err := c.Admin.Kubectl("", "create", "-f", Root("e2e", "testdata", "crds.yaml"), "-f", certManager); err != nil {
		return err
	}
	return c.AwaitKinds()
}

// AwaitKinds polls, because kubectl wait fails on a definition that has no conditions yet.
func (c *Cluster) AwaitKinds() error {
	return Poll(func() (bool, error) {
		_, err := c.Admin.Kubectl("", "wait", "--for=condition=Established", "crd", "--all")
		return err == nil, nil
	})
}

// AwaitSchemas waits until the API server publishes each CRD's OpenAPI schema, which can be a second after it serves the kind.
func (c *Cluster) AwaitSchemas(ctx context.Context) error {
	const path = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions"
	return Poll(func() (bool, error) {
		listed, err := c.Admin.Client.RESTClient().Get().AbsPath(path).DoRaw(ctx)
		if err != nil {
			return false, err
		}
		var definitions apiextensionsv1.CustomResourceDefinitionList
		if err := json.Unmarshal(listed, &definitions); err != nil {
			return false, err
		}
		published, err := c.Admin.Client.OpenAPIV3().Paths()
		for _, crd := range definitions.Items {
			for _, version := range crd.Spec.Versions {
				if crd.DeletionTimestamp == nil && version.Served && published["apis/"+crd.Spec.Group+"/"+version.Name] == nil {
					return false, err
				}
			}
		}
		return true, err
	})
}
