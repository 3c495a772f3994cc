package logs

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/client-go/util/cert"
)

// make test-alerts reads a real OpenSearch. These are the failures that it cannot be made to show.

func answer(total int, more string, sources ...string) string {
	hits := ""
	if len(sources) > 0 {
		hits = `{"_source":` + strings.Join(sources, `},{"_source":`) + `}`
	}
	return fmt.Sprintf(`{"_scroll_id":"s","_shards":{"total":2,"successful":2},"hits":{"total":{"value":%d},"hits":[%s]}%s}`,
		total, hits, more)
}

// These stand for pages that do not come.
const busy, hung = "busy", "hung"

func search(t *testing.T, password string, pages ...string) (records int, err error) {
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if user, given, _ := r.BasicAuth(); user != "reader" || given != "hunter2" {
			w.WriteHeader(http.StatusUnauthorized)
		} else if r.Method == http.MethodPost && len(pages) > 0 {
			switch pages[0] {
			case busy:
				w.WriteHeader(http.StatusTooManyRequests)
			case hung:
				_, _ = io.Copy(io.Discard, r.Body)
				<-r.Context().Done()
			}
			_, _ = io.WriteString(w, pages[0])
			pages = pages[1:]
		} else {
			http.Error(w, "search_context_missing_exception", http.StatusNotFound)
		}
	}))
	defer server.Close()
	ca, err := cert.EncodeCertificates(server.Certificate())
	require.NoError(t, err)
	index := OpenSearch{URL: server.URL + "/logs-*", Username: "reader", Password: password, CA: ca}
	if slices.Contains(pages, hung) {
		index.Timeout = 100 * time.Millisecond
	}
	result, err := index.Read(t.Context(), func(FoundRecord) { records++ })
	require.NoError(t, err)
	if len(result.Unread) > 0 {
		return records, errors.New(result.Unread[0])
	}
	return records, nil
}

func TestAHealthyScrollSurvivesABusyServerAndAnOldOne(t *testing.T) {
	line, _, _ := strings.Cut(sample, "\n")
	records, err := search(t, "hunter2", busy, answer(2, "", line), busy, answer(2, `,"terminated_early":true`, line))
	require.NoError(t, err)
	assert.Equal(t, 2, records)
}

func TestAPartialAnswerIsNeverTakenForAWholeOne(t *testing.T) {
	line, _, _ := strings.Cut(sample, "\n")
	first := answer(2, "", line)
	records, err := search(t, "hunter2", first, first)
	require.NoError(t, err)
	assert.Equal(t, 2, records)

	for want, pages := range map[string][]string{
		"search_context_missing": {first},
		"sent 1 of 2 documents":  {first, answer(2, "")},
		"ended early":            {first, answer(2, `,"timed_out":true`, line)},
		"only 1 of 2 shards":     {strings.Replace(first, `"successful":2`, `"successful":1,"failed":1`, 1)},
		"no index has that name": {strings.Replace(answer(0, ""), `"total":2`, `"total":0`, 1)},
		"no search result":       {`{"version":"3.5"}`},
		"Timeout":                {hung},
		"sent 2 of 3 documents":  {answer(3, `,"terminated_early":true`, line, line), answer(3, "")},
		"unexpected EOF":         {first[:len(first)/2]},
	} {
		_, err := search(t, "hunter2", pages...)
		assert.ErrorContains(t, err, want)
	}
	_, err = search(t, "wrong", first)
	assert.ErrorContains(t, err, "OPENSEARCH_PASSWORD")
}

func TestCredentialsInTheURLAreRefusedAndNotQuoted(t *testing.T) {
	_, err := OpenSearch{URL: "https://reader:hunter2@127.0.0.1:1/logs"}.Read(t.Context(), nil)
	require.Error(t, err)
	assert.NotContains(t, err.Error(), "hunter2")
}
