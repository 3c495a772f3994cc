package testcluster

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"k8s.io/client-go/util/cert"
)

// Certificate is a key and a certificate for loopback, followed by a CA of its own.
type Certificate struct {
	Chain, Key []byte
}

// NewCertificate returns a certificate that is also valid for these names.
func NewCertificate(dnsNames ...string) (Certificate, error) {
	chain, key, err := cert.GenerateSelfSignedCertKey("localhost", []net.IP{net.IPv4(127, 0, 0, 1)}, dnsNames)
	return Certificate{Chain: chain, Key: key}, err
}

// WriteTo writes tls.crt and tls.key.
func (c Certificate) WriteTo(dir string) error {
	return errors.Join(
		os.MkdirAll(dir, 0o700),
		os.WriteFile(filepath.Join(dir, "tls.key"), c.Key, 0o600),
		os.WriteFile(filepath.Join(dir, "tls.crt"), c.Chain, 0o600),
	)
}

// Client returns an HTTP/1.1 client that trusts these certificates.
func Client(trusted ...Certificate) *http.Client {
	roots := x509.NewCertPool()
	for _, certificate := range trusted {
		roots.AppendCertsFromPEM(certificate.Chain)
	}
	return &http.Client{
		Timeout:   30 * time.Second,
		Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}, MaxIdleConnsPerHost: 64},
	}
}
