//go:build browser

package render

import (
	"encoding/json"
	"fmt"
	"html"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fieldwatch/fieldwatch/analysis"
	"github.com/fieldwatch/fieldwatch/internal/record"
	"github.com/fieldwatch/fieldwatch/internal/report"
	"github.com/fieldwatch/fieldwatch/internal/testcluster"
	"github.com/fieldwatch/fieldwatch/internal/testlog"
	"github.com/fieldwatch/fieldwatch/policies"
)

// driver shows the page, unchanged, in a frame of some width, and then runs a script against it.
const driver = `<iframe src=%q style="width:%dpx;height:800px;border:0"></iframe><pre id="result"></pre><script>
onload = async () => {
  const view = frames[0], $ = (selector) => view.document.querySelector(selector);
  const count = (id) => $("#" + id + " output").textContent;
  const choose = (id, value) => { $("#" + id).value = value; $("#" + id).dispatchEvent(new view.Event("input", { bubbles: true })); };
  const follow = (link) => new Promise((done) => { view.addEventListener("hashchange", done); link.click(); });
  result.textContent = JSON.stringify((await (async () => { %s })().catch((error) => [error])).map(String));
};</script>`

// inBrowser returns the texts of the list that the script returns.
func inBrowser(t *testing.T, log, fragment string, width int, script string) (results []string) {
	chromium, err := testcluster.Tool("chromium")
	require.NoError(t, err)
	dir, page := t.TempDir(), written(t, HTML, log, report.Filter{})
	assert.NotRegexp(t, `https?:|src="|url\(`, page, "it loads nothing")
	require.NoError(t, os.WriteFile(filepath.Join(dir, "report.html"), []byte(page), 0o600))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "driver.html"), fmt.Appendf(nil, driver, "report.html"+fragment, width, script), 0o600))
	args := []string{
		"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking", "--disable-component-update", "--disable-sync",
		"--host-resolver-rules=MAP * ~NOTFOUND", "--user-data-dir=" + t.TempDir(), "--allow-file-access-from-files", "--virtual-time-budget=10000",
		"--dump-dom", "file://" + filepath.Join(dir, "driver.html"),
	}
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox")
	}
	result, err := testcluster.Run(exec.Command(chromium, args...), "")
	require.NoError(t, err)
	answer := regexp.MustCompile(`(?s)<pre id="result">(.*?)</pre>`).FindStringSubmatch(result.Stdout)[1]
	require.NoError(t, json.Unmarshal([]byte(html.UnescapeString(answer)), &results), answer)
	return results
}

var fleet = testlog.Lines(testlog.Fleet(40)...)

func TestBrowserFiltersAreExactAndApplyToPauses(t *testing.T) {
	assert.Equal(t, []string{"groups", "28", "1 of 28", "0 of 4", "2 of 28", "1 of 4", "20 of 28", "8 of 28", "#component=telemetry&outlook=reclaimed"}, inBrowser(t, fleet, "", 1200, `
		const seen = [$("section:not([hidden])").id, count("findings")];
		choose("cluster", "prod-2"); seen.push(count("findings"), count("paused"));
		choose("cluster", "prod-20"); seen.push(count("findings"), count("paused"));
		choose("cluster", ""); choose("user", "dev@example.com"); seen.push(count("findings"));
		choose("user", ""); choose("component", "telemetry"); await follow($(".card.reclaimed"));
		return [...seen, count("findings"), view.location.hash];`))
}

func TestBrowserReachesEveryFinding(t *testing.T) {
	var records []*record.Record
	for n := range 100_000 {
		records = append(records, testlog.With(testlog.Wrote(0, "dev/edit", analysis.Added, ".x"), func(r *record.Record) { r.Name, r.UID = fmt.Sprintf("api-%06d", n), fmt.Sprint(n) }))
	}
	assert.Equal(t, []string{"100,000", "true", "1 of 100,000"}, inBrowser(t, testlog.Lines(records...), "", 1200, `
		$("#findings nav input").value = 999; $("#findings .next").click();
		const seen = [count("findings"), $("#findings tbody tr:last-child").textContent.includes("api-099999")];
		choose("words", "api-099998");
		return [...seen, count("findings")];`))
}

func TestBrowserOpensASharedLinkAtItsResults(t *testing.T) {
	results := inBrowser(t, fleet, "#cluster=prod-10&outlook=reclaimed", 1200, `
		const top = $("#findings").getBoundingClientRect().top;
		return [top >= 0 && top < 400 && view.scrollY > 0, $("#findings tbody").textContent, $("pre").textContent];`)
	assert.Equal(t, "true", results[0])
	for _, want := range []string{"policy kyma, owner: Kyma's lifecycle-manager", "telemetry:1.0 → telemetry:hotfix", "Tell the writer"} {
		assert.Contains(t, results[1], want)
	}
	_, err := policies.Read(strings.NewReader(results[2]))
	assert.NoError(t, err, "the rules are a file as they stand")
}

func TestBrowserKeepsLongAndHostileNamesInPlace(t *testing.T) {
	long := testlog.With(testlog.Wrote(0, strings.Repeat("u", 300)+"/"+strings.Repeat("m", 128), analysis.Added, "."+strings.Repeat("p", 900)), func(r *record.Record) {
		r.Name, r.Cluster, r.Reason = strings.Repeat("n", 253), strings.Repeat("c", 200), analysis.WrongUser
	})
	for _, width := range []int{390, 1200} {
		assert.Equal(t, []string{"true", "fieldwatch report", "null", "true", "1"}, inBrowser(t, fleet+testlog.HostileLog()+long.Line(), "", width, `
			const root = view.document.documentElement;
			return [root.scrollWidth <= root.clientWidth, view.document.title, $("img"), $("#findings").textContent.includes("borrowed name"), view.getComputedStyle($(".card.empty")).opacity];`))
	}
}
