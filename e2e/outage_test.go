package e2e

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/client-go/rest"
)

// proxy stands between fieldwatch and the API server. interfere may answer a request in its place.
func proxy(t *testing.T, interfere func(http.ResponseWriter, *http.Request) bool) (server *httptest.Server, kubeconfig string) {
	target, err := url.Parse(cluster.Admin.Config.Host)
	require.NoError(t, err)
	forward := httputil.NewSingleHostReverseProxy(target)
	forward.FlushInterval = -1
	forward.ErrorHandler = func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) }
	forward.Transport, err = rest.TransportFor(cluster.Admin.Config)
	require.NoError(t, err)
	server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !interfere(w, r) {
			forward.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(server.Close)
	const config = `{kind: Config, apiVersion: v1, current-context: c,
  contexts: [{name: c, context: {cluster: c}}], clusters: [{name: c, cluster: {server: %q}}]}`
	return server, writeFile(t, "kubeconfig", fmt.Sprintf(config, server.URL))
}

func TestServeKeepsItsPoliciesWhileTheAPIServerIsAway(t *testing.T) {
	installPolicyDefinitions(t)
	require.NoError(t, cluster.Admin.Apply("test", teamPolicy("kept", "")+binding("kept", "kept", "", "kept")))
	namespace := newNamespace(t, optIn, "team=kept")
	ownerApplies(t, deployment(namespace))
	var away atomic.Bool
	link, kubeconfig := proxy(t, func(_ http.ResponseWriter, r *http.Request) bool {
		if away.Load() {
			<-r.Context().Done()
		}
		return away.Load()
	})
	server, err := cluster.Serve("--kubeconfig", kubeconfig, "--repeat-window=0")
	require.NoError(t, err)
	defer func() { assert.NoError(t, server.Stop()) }()
	defer kubectl(t, cluster.Admin, "delete validatingwebhookconfiguration fieldwatch")
	log := &log{Server: server}
	awaitReady(t, "fieldpolicybinding/kept", "Bound")

	away.Store(true)
	link.CloseClientConnections()
	kubectl(t, cluster.Dev, "-n %s scale deploy app --replicas=2", namespace)
	assert.EqualValues(t, 1, metric(t, server, `fieldwatch_errors_total{cause="parent-lookup"}`), "a slow look-up is given up")
	kubectl(t, cluster.Dev, "-n %s label deploy app team=a", namespace)
	assert.Equal(t, "kept", log.expect(t, labelled)[0].Policy)
}

func TestAnExpiredPageTokenIsNamed(t *testing.T) {
	namespace := newNamespace(t)
	ownerApplies(t, configMap(namespace)+strings.Replace(configMap(namespace), "name: app", "name: second", 1)+widget(namespace))
	_, kubeconfig := proxy(t, func(w http.ResponseWriter, r *http.Request) bool {
		r.URL.RawQuery = strings.Replace(r.URL.RawQuery, "limit=500", "limit=1", 1)
		if !r.URL.Query().Has("continue") {
			return false
		}
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(http.StatusGone)
		_, _ = io.WriteString(w,
			`{"kind":"Status","apiVersion":"v1","status":"Failure","reason":"Expired","code":410,"message":"the continue token is too old"}`)
		return true
	})
	result := fieldwatch(cluster.Admin, "", "scan", "--kubeconfig", kubeconfig, "-n", namespace)
	assert.Equal(t, 2, result.ExitCode)
	assert.Contains(t, result.Stdout, "Could not read configmaps: the continue token is too old")
	assert.Contains(t, result.Stdout, "2 managed", "it carries on to the Widget")
}

func TestAGateStopsHelmOnAServerThatHangs(t *testing.T) {
	namespace := newNamespace(t)
	_, kubeconfig := proxy(t, func(w http.ResponseWriter, r *http.Request) bool {
		isOfReleases := strings.HasSuffix(r.URL.Path, "/secrets")
		switch {
		case !isOfReleases:
		case strings.HasPrefix(r.UserAgent(), "Helm/"):
			<-r.Context().Done()
		default: // This spares the test the wait.
			w.WriteHeader(http.StatusGatewayTimeout)
		}
		return isOfReleases
	})
	result, _ := cluster.Admin.Gate("helm", "upgrade", "app", "../manifests/chart", "-n", namespace, "--kubeconfig", kubeconfig)
	assert.Equal(t, 2, result.ExitCode)
	assert.Contains(t, result.Stderr, "listing Helm's releases")
}
