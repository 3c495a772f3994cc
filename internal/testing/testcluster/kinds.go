package testcluster

import (
	"path/filepath"
	"strings"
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
