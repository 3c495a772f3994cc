//go:build browser

package report

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fieldwatch/fieldwatch/internal/testcluster"
)

// rendered returns the document as it is after Chromium has run its script.
func rendered(t *testing.T, page string) string {
	chromium, err := testcluster.Tool("chromium")
	require.NoError(t, err)
	args := []string{
		"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking", "--disable-component-update", "--disable-sync",
		"--host-resolver-rules=MAP * ~NOTFOUND", "--user-data-dir=" + t.TempDir(), "--dump-dom", "file://" + page,
	}
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox")
	}
	result, err := testcluster.Run(exec.Command(chromium, args...), "")
	require.NoError(t, err)
	return result.Stdout
}

func TestPageInABrowser(t *testing.T) {
	report := reportOf(t, sampleLog(t), hostileLog())
	page := filepath.Join(t.TempDir(), "report.html")
	html := written(t, report.WriteHTML)
	require.NoError(t, os.WriteFile(page, []byte(html), 0o600))
	assert.NotRegexp(t, `https?:|src="|url\(`, html, "it loads nothing")

	shownRow := regexp.MustCompile(`<tr class="[a-z-]+" data-outlook="[a-z-]+">`)
	for filter, want := range map[string]int{
		"":                           len(report.Findings),
		"#outlook=fight":             report.Outlooks[0].Findings,
		"#words=PWNED+added":         1,
		"#words=pwned&outlook=fight": 0,
	} {
		document := rendered(t, page+filter)
		assert.Len(t, shownRow.FindAllString(document, -1), want, filter)
		assert.Contains(t, document, fmt.Sprintf(`<output id="shown">%d of %d</output>`, want, len(report.Findings)), filter)
		assert.Contains(t, document, "<title>fieldwatch report</title>")
		assert.Equal(t, 1, strings.Count(document, "<script"))
		assert.NotContains(t, document, "<img")
	}
}
