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
	"github.com/fieldwatch/fieldwatch/internal/records/logs"
	"github.com/fieldwatch/fieldwatch/internal/records/record"
	"github.com/fieldwatch/fieldwatch/internal/records/report"
	"github.com/fieldwatch/fieldwatch/internal/testing/testcluster"
	"github.com/fieldwatch/fieldwatch/internal/testing/testlog"
	"github.com/fieldwatch/fieldwatch/policies"
)

// driver shows the page, unchanged, in a frame of some width, and then runs a script against it.
const driver = `<iframe src=%q style="width:%dpx;height:800px;border:0"></iframe><pre id="result"></pre><script>
onload = async () => {
  const view = frames[0], $ = (selector) => view.document.querySelector(selector);
  const count = (id) => $("#" + id + " output").textContent;
  const choose = (id, value) => { $("#" + id).value = value; $("#" + id).dispatchEvent(new view.Event("input", { bubbles: true })); };
  const follow = (link) => new Promise((done) => { view.addEventListener("hashchange", done); link.focus(); link.click(); });
  const back = () => new Promise((done) => { view.addEventListener("hashchange", done); view.history.back(); });
  const top = (id) => Math.round($("#" + id).getBoundingClientRect().top);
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
		"--headless",
		"--disable-gpu",
		"--disable-quic",
		"--no-first-run",
		"--disable-background-networking",
		"--disable-component-update",
		"--disable-sync",
		"--host-resolver-rules=MAP * ~NOTFOUND",
		"--user-data-dir=" + t.TempDir(),
		"--allow-file-access-from-files",
		"--virtual-time-budget=10000",
		"--dump-dom",
		"file://" + filepath.Join(dir, "driver.html"),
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
	want := []string{"groups", "28", "1 of 28", "0 of 4", "2 of 28", "1 of 4", "20 of 28", "8 of 28", "#component=telemetry&outlook=reclaimed"}
	assert.Equal(t, want, inBrowser(t, fleet, "", 1200, `
		const seen = [$("section:not([hidden])").id, count("findings")];
		choose("cluster", "prod-2"); seen.push(count("findings"), count("paused"));
		choose("cluster", "prod-20"); seen.push(count("findings"), count("paused"));
		choose("cluster", ""); choose("user", "dev@example.com"); seen.push(count("findings"));
		choose("user", ""); choose("component", "telemetry"); await follow($(".card.reclaimed"));
		return [...seen, count("findings"), view.location.hash];`))
}

// mixedFleet also has an unnamed cluster, a name that two clusters share, Kymas that are not named by a UUID,
// and findings that only scans show.
func mixedFleet() string {
	records := testlog.Fleet(12)
	for n := range 150 {
		r := testlog.Scanned(60, fmt.Sprint("injector-", n%2), fmt.Sprint(".spec.field", n%40))
		if n%3 == 0 {
			r = testlog.Wrote(60, "system:serviceaccount:platform-tools:mesh-bot/sync", analysis.Modified, fmt.Sprint(".spec.field", n%40))
		}
		r.Cluster, r.ClusterID = []string{"", "prod-1", "twin", "twin", "prod-4"}[n%5], []string{"", "", "id-1", "id-2", ""}[n%5]
		r.Component = []string{"kcp/k1-api-gateway-12", "kcp/k2-api-gateway-34", "kcp/k3-telemetry-56", "telemetry", ""}[n%7%5]
		r.Name, r.UID = fmt.Sprint("api-", n/5), fmt.Sprint(n)
		records = append(records, r)
	}
	return testlog.Lines(records...)
}

func TestBrowserAgreesWithTheCommandOnEveryOption(t *testing.T) {
	log := mixedFleet()
	results := inBrowser(t, log, "", 1200, `
		const seen = [];
		for (const id of ["cluster", "component", "user", "manager", "outlook"]) {
			for (const { value } of Array.from($("#" + id).options).slice(1)) {
				choose(id, value);
				seen.push([id, value, ...["findings", "groups", "writers", "paused", "pauses"].map((table) => parseInt(count(table)))].join("|"));
			}
			choose(id, "");
		}
		return seen;`)
	assert.Contains(t, fmt.Sprint(results), "cluster|(unnamed)|30|")
	assert.Contains(t, fmt.Sprint(results), "component|telemetry|")
	assert.Contains(t, fmt.Sprint(results), "outlook|open|")
	for _, result := range results {
		control, rest, _ := strings.Cut(result, "|")
		value, got, _ := strings.Cut(rest, "|")
		var filter report.Filter
		flags := map[string]*[]string{
			"cluster":   &filter.Clusters,
			"component": &filter.Components,
			"user":      &filter.Users,
			"manager":   &filter.Managers,
			"outlook":   &filter.Outlooks,
		}
		*flags[control] = []string{value}
		r := report.Build(storeOf(t, log), logs.Result{}, report.Options{Filter: filter})
		assert.Equal(t, fmt.Sprintf("%d|%d|%d|%d|%d", len(r.Findings), len(r.Groups), len(r.Writers), len(r.Paused), len(r.Pauses)),
			got, "%s %s", control, value)
	}
}

func TestBrowserFitsTheOverviewAndTheGroupsOnTheFirstScreen(t *testing.T) {
	for _, width := range []int{820, 1024, 1440} {
		assert.Equal(t, []string{"true", "true", "true"}, inBrowser(t, mixedFleet(), "", width, `
			const rows = Array.from(view.document.querySelectorAll("#groups tbody tr"), (row) => row.getBoundingClientRect());
			const root = view.document.documentElement;
			return [rows.every((row) => row.height < 35), rows[9].bottom < 800, root.scrollWidth <= root.clientWidth];`), width)
	}
}

func TestBrowserShowsAGroupsFilterAndKeepsItAcrossRebuilds(t *testing.T) {
	const describe = `return [view.location.hash, $("#group").checkVisibility(),
		$("#group").selectedOptions[0].text, parseInt(count("findings"))];`
	followed := inBrowser(t, fleet, "", 1200, `await follow($("#groups tbody tr:last-child a"));`+describe)
	assert.Equal(t, "true", followed[1])
	assert.Contains(t, followed[2], ".image (kubectl-edit)")
	assert.Equal(t, followed, inBrowser(t, fleet+mixedFleet(), followed[0], 1200, describe))
}

func TestBrowserKeepsThePlaceAndTheFocus(t *testing.T) {
	assert.Equal(t, []string{"H2", "true", "2", "true", "true", "true", "", "next"}, inBrowser(t, mixedFleet(), "", 1200, `
		$("#groups .next").click();
		view.scrollTo(0, 150);
		const link = $("#groups tbody tr:nth-child(3) a");
		await follow(link);
		const seen = [view.document.activeElement.tagName];
		await back();
		seen.push(view.scrollY === 150, $("#groups nav input").value, view.document.activeElement.href === link.href);

		view.scrollBy(0, top("findings") + 3000);
		choose("outlook", "reclaimed");
		seen.push(top("findings") >= 0 && top("findings") < 400);
		await back();
		seen.push(top("findings") < -2000, $("#outlook").value);

		$("#findings .next").focus();
		$("#findings .next").click();
		return [...seen, view.document.activeElement.className];`))
}

func TestBrowserReachesEveryFinding(t *testing.T) {
	var records []*record.Record
	for n := range 100_000 {
		records = append(records, testlog.With(testlog.Wrote(0, "dev/edit", analysis.Added, ".x"),
			func(r *record.Record) { r.Name, r.UID = fmt.Sprintf("api-%06d", n), fmt.Sprint(n) }))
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
	long := testlog.Wrote(0, strings.Repeat("u", 300)+"/"+strings.Repeat("m", 128), analysis.Added, "."+strings.Repeat("p", 900))
	long.Name = strings.Repeat("n", 253)
	long.Cluster = strings.Repeat("c", 200)
	long.Reason = analysis.WrongUser
	log := fleet + testlog.HostileLog() + long.Line()
	for _, width := range []int{390, 1200} {
		assert.Equal(t, []string{"true", "fieldwatch report", "null", "true", "1"}, inBrowser(t, log, "", width, `
			const root = view.document.documentElement;
			return [root.scrollWidth <= root.clientWidth, view.document.title, $("img"),
				$("#findings").textContent.includes("borrowed name"), view.getComputedStyle($(".closed .card.empty")).opacity];`))
	}
}

func TestBrowserLetsAFingerReachAGroupAndTheRules(t *testing.T) {
	assert.Equal(t, []string{"true", "true", "4 still paused", "true", "true"}, inBrowser(t, fleet, "", 390, `
		const link = $("#groups tbody a");
		link.scrollIntoView({ block: "center" });
		const box = link.querySelector(".tail").getBoundingClientRect();
		const isHit = (x) => link.contains(view.document.elementFromPoint(x, box.top + box.height / 2));
		const seen = [isHit(box.left + 2), isHit(box.right - 2), $("[data-jump=paused]").textContent];
		$("[data-jump=proposals]").click();
		$(".copy").click();
		return [...seen, top("proposals") < 800, view.getSelection().toString().includes("allow:")];`))
}

func TestBrowserGoesBackFromAJumpAndUncoversTheFocus(t *testing.T) {
	assert.Equal(t, []string{"true", "0", "proposals", "true"}, inBrowser(t, mixedFleet(), "", 1200, `
		$("[data-jump=proposals]").focus();
		$("[data-jump=proposals]").click();
		const seen = [view.scrollY > 1000];
		await new Promise((done) => { view.addEventListener("popstate", done); view.history.back(); });
		seen.push(view.scrollY, view.document.activeElement.dataset.jump);

		const link = $("#groups tbody tr:nth-child(5) a");
		view.scrollBy(0, link.getBoundingClientRect().top - 10);
		link.focus();
		return [...seen, link.getBoundingClientRect().top >= $("#filters").getBoundingClientRect().bottom];`))
}

func TestBrowserStaysAtTheFindingsWhenAFilterWidens(t *testing.T) {
	assert.Equal(t, []string{"true"}, inBrowser(t, mixedFleet(), "#cluster=prod-2", 1200, `
		choose("cluster", "");
		return [top("findings") >= 0 && top("findings") < 400];`))
}

func TestBrowserCutsNoOutlookAndOnAPhoneNoName(t *testing.T) {
	for width, cells := range map[int]string{1440: "td:nth-child(-n+2)", 390: "td, #groups .tail"} {
		assert.Equal(t, []string{"true", "true"}, inBrowser(t, mixedFleet(), "", width, `
			$("#groups .outlook").textContent = "against the owner +1";
			const cells = Array.from(view.document.querySelectorAll("#groups `+cells+`"));
			return [cells.every((cell) => cell.scrollWidth <= cell.clientWidth), /^\d+ of \d+ open$/.test(cells[1].textContent)];`), width)
	}
}
