package e2e

import (
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fieldwatch/fieldwatch/internal/testing/testcluster"
)

func TestStalledRequestsShutOutNoReviewAndAreCutOff(t *testing.T) {
	certificate, dir := newCertificate(t), t.TempDir()
	require.NoError(t, certificate.WriteTo(dir))
	server := &testcluster.Server{Binary: cluster.Fieldwatch, Args: []string{"serve", "--cert-dir", dir}}
	require.NoError(t, server.Start())
	defer func() { assert.NoError(t, server.Stop()) }()
	client := testcluster.Client(certificate)

	starts := []string{"POST /other", "POST /audit", "GET /audit", "OPTIONS *", "POST //audit"}
	var stalled []net.Conn
	for n := range 1600 {
		connection, err := tls.Dial("tcp", server.WebhookAddress, client.Transport.(*http.Transport).TLSClientConfig)
		require.NoError(t, err)
		defer connection.Close()
		_, err = fmt.Fprintf(connection, "%s HTTP/1.1\r\nHost: x\r\nContent-Length: 100\r\n\r\n", starts[n%len(starts)])
		require.NoError(t, err)
		stalled = append(stalled, connection)
	}

	response, err := client.Post("https://"+server.WebhookAddress+"/audit",
		"application/json", strings.NewReader(`{"request":{"uid":"1","dryRun":true}}`))
	require.NoError(t, err)
	assert.NoError(t, response.Body.Close())
	assert.Equal(t, http.StatusOK, response.StatusCode)

	for _, connection := range stalled {
		require.NoError(t, connection.SetReadDeadline(time.Now().Add(time.Minute)))
		_, err := io.Copy(io.Discard, connection)
		require.NotErrorIs(t, err, os.ErrDeadlineExceeded)
	}
	assert.Greater(t, metric(t, server, `fieldwatch_errors_total{cause="bad-request"}`), 900.0)
}
