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

func TestARenderedChartHasOnlyTheKeyThatItIsGiven(t *testing.T) {
	render := func(flags ...string) string {
		result, err := helm(t, cluster.Admin, append([]string{"template", "fieldwatch", chart}, flags...)...)
		require.NoError(t, err)
		return result.Stdout
	}
	assert.Equal(t, render(), render())
	assert.Contains(t, render(), "path: /audit\n")
	assert.Contains(t, render("--set=webhook.pathKey=abcdefghijklmnop"), "path: /audit/abcdefghijklmnop/scale\n")
}
