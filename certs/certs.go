// Package certs provides the serving certificate, and renews it without a restart.
package certs

import (
	"context"
	"crypto/tls"
	"fmt"
	"path/filepath"

	"sigs.k8s.io/controller-runtime/pkg/certwatcher"
)

// Source has a current certificate.
type Source interface {
	// Start keeps the certificate current until ctx ends.
	Start(ctx context.Context) error
	// GetCertificate fits tls.Config, and does not look at its argument.
	GetCertificate(*tls.ClientHelloInfo) (*tls.Certificate, error)
}

// FromDir follows tls.crt and tls.key in a folder. While they do not fit each
// other, as in the middle of a swap, the last good pair stays in use.
func FromDir(dir string) (Source, error) {
	watcher, err := certwatcher.New(filepath.Join(dir, "tls.crt"), filepath.Join(dir, "tls.key"))
	if err != nil {
		return nil, fmt.Errorf("reading tls.crt and tls.key in %s: %w", dir, err)
	}
	return watcher, nil
}
