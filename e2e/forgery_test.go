package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fieldwatch/fieldwatch/internal/testing/testcluster"
)

func TestOnlyTheAPIServerKnowsThePath(t *testing.T) {
	r := install(t)
	certificate := r.issue()
	log := r.start()
	path := *r.registration().Webhooks[0].ClientConfig.Service.Path
	require.Regexp(t, "^/audit/[a-z0-9]{32}$", path)
	client := testcluster.Client(certificate)
	client.Transport.(*http.Transport).TLSClientConfig.ServerName = r.dnsName()
	for sentTo, want := range map[string]int{
		path: http.StatusOK, path + "/scale": http.StatusOK,
		"/audit": http.StatusNotFound, "/audit/scale": http.StatusNotFound, "/audit/": http.StatusNotFound, path + "x": http.StatusNotFound,
	} {
		response, err := client.Post("https://"+r.address+sentTo, "application/json", strings.NewReader(`{"request": {"uid": "1"}}`))
		require.NoError(t, err)
		assert.NoError(t, response.Body.Close())
		assert.Equal(t, want, response.StatusCode, sentTo)
	}
	advice := fieldwatch(cluster.Admin, "", "doctor").Stdout
	assert.Regexp(t, "ok +forgery", advice)
	assert.NotContains(t, fmt.Sprint(log.Stdout.String(), log.Stderr.String(), r.pod(), advice), strings.TrimPrefix(path, "/audit/"))

	kubectl(t, cluster.Admin, `patch validatingwebhookconfiguration fieldwatch --type=json -p %s`,
		`[{"op":"replace","path":"/webhooks/0/clientConfig/service/path","value":"/audit"}]`)
	assert.Regexp(t, "FAULT +forgery", fieldwatch(cluster.Admin, "", "doctor").Stdout)

	_, err := helm(t, cluster.Admin, "upgrade", "fieldwatch", chart, "-n", r.namespace, "--reuse-values", "--force-conflicts")
	require.NoError(t, err)
	assert.Equal(t, path, *r.registration().Webhooks[0].ClientConfig.Service.Path)
}

const (
	pathKey = "abcdefghijklmnop"
	withKey = "--set=webhook.pathKey=" + pathKey
)

func TestTheChartRendersOnlyWithADefence(t *testing.T) {
	render := func(flag string) (string, error) {
		result, err := helm(t, cluster.Admin, "template", "fieldwatch", chart, flag)
		return result.Stdout, err
	}
	for _, undefended := range []string{"--set=replicas=2", "--set=networkPolicy.enabled=true"} {
		_, err := render(undefended)
		assert.ErrorContains(t, err, "Set webhook.pathKey")
	}
	for defence, path := range map[string]string{
		withKey: "/audit/" + pathKey,
		"--set=webhook.clientCertificate.ca=-----BEGIN CERTIFICATE-----":                          "/audit",
		"--set=networkPolicy.enabled=true,networkPolicy.webhookFrom[0].ipBlock.cidr=127.0.0.1/32": "/audit",
	} {
		first, err := render(defence)
		require.NoError(t, err)
		assert.Contains(t, first, "path: "+path+"/scale\n")
		second, _ := render(defence)
		assert.Equal(t, first, second)
	}
}
