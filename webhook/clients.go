package webhook

import (
	"crypto/x509"
	"errors"
	"net/http"
	"slices"
)

// ClientCheck keeps pods from forging reviews.
type ClientCheck struct {
	// CAs must have signed the client's certificate.
	CAs *x509.CertPool
	// Names, if any, are the common names to admit. They matter when the CAs also sign for others.
	Names []string
}

var errUnknownClient = errors.New("the client certificate is missing or has another name")

// guard passes everything on when c is nil.
func (c *ClientCheck) guard(next *handler) http.Handler {
	if c == nil {
		return next
	}
	return http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		chains := request.TLS.VerifiedChains
		if len(chains) == 0 || (len(c.Names) > 0 && !slices.Contains(c.Names, chains[0][0].Subject.CommonName)) {
			next.refuse(w, http.StatusForbidden, errUnknownClient)
			return
		}
		next.ServeHTTP(w, request)
	})
}
