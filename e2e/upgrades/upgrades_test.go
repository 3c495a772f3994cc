package upgrades

import (
	"cmp"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"

	"github.com/fieldwatch/fieldwatch/internal/rehearsal/preview"
	"github.com/fieldwatch/fieldwatch/internal/testing/testcluster"
)

var (
	stories   = flag.Uint64("stories", 6, "how many releases to install, and to upgrade five times")
	firstSeed = flag.Uint64("stories.seed", 0, "the seed of the first story")
	helms     = flag.String("helms", "helm3,helm", "the tools of hack/tools.sh that take turns")

	cluster *testcluster.Cluster
	objects dynamic.Interface
	// limited are the users who may not upgrade: one may read everything, and the other no Secret.
	limited = map[string]*testcluster.User{"reader": nil, "viewer": nil}
)

func TestMain(m *testing.M) {
	if err := withCluster(func() { m.Run() }); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func withCluster(run func()) (err error) {
	// No controller would take the finalizer off a claim.
	cluster, err = testcluster.Start("disable-admission-plugins=ServiceAccount,StorageObjectInUseProtection")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, cluster.Stop()) }()
	quiet := rest.CopyConfig(cluster.Dev.Config)
	quiet.WarningHandler = rest.NoWarnings{}
	objects = dynamic.NewForConfigOrDie(quiet)
	if _, err := cluster.Admin.Kubectl("", "apply", "-f", testcluster.Root("e2e", "upgrades", "testdata")); err != nil {
		return err
	}
	for name := range limited {
		if limited[name], err = cluster.AddUser(name); err != nil {
			return err
		}
	}
	run()
	return nil
}

func TestNoBadUpgradePassesTheGate(t *testing.T) {
	counts, tools := map[string]int{}, strings.Split(*helms, ",")
	for seed := *firstSeed; seed < *firstSeed+*stories; seed++ {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			s := &story{T: t, random: rand.New(rand.NewPCG(seed, 29)), counts: counts, dir: t.TempDir(), namespace: fmt.Sprint("s", seed)}
			s.helm = tools[int(seed)%len(tools)]
			s.play(tools)
		})
	}
	for _, name := range slices.Sorted(maps.Keys(counts)) {
		t.Logf("%5d %s", counts[name], name)
	}
	for _, name := range []string{"truth: fails", "truth: undoes", "truth: good"} {
		assert.Positive(t, counts[name], name)
	}
	assert.LessOrEqual(t, counts["false alarms"], 1+counts["upgrades"]*3/100)
	assert.LessOrEqual(t, counts["unknown"], 1+counts["upgrades"]*2/100)
}

// story is the life of one release.
type story struct {
	*testing.T
	random               *rand.Rand
	counts               map[string]int
	helm, dir, namespace string
	// deployed is the chart of the last upgrade that worked.
	chart, deployed, everMade []object
	// earlier is the chart of the revision before the deployed one, if that worked too.
	earlier []object
	// isRolledBack is true while the chart is the one that a rollback has taken back.
	isRolledBack bool
	hasFailed    bool
	names        int
	edits        []edit
	told         []string
}

func (s *story) oneIn(n int) bool { return s.random.IntN(n) == 0 }

func pick[T any](s *story, among ...T) T { return among[s.random.IntN(len(among))] }

func (s *story) tell(format string, args ...any) {
	s.told = append(s.told, fmt.Sprintf(format, args...))
}

func (s *story) play(tools []string) {
	for _, kind := range []string{"ConfigMap", pick(s, "CustomResourceDefinition", "PersistentVolumeClaim"),
		"Deployment", pick(s, plainKinds...), pick(s, "StatefulSet", "PersistentVolume")} {
		s.chart = append(s.chart, s.newObject(kind))
	}
	s.changeChart(pick(s, 0, 1))
	s.upgrade("--install", "--create-namespace")
	for range 5 {
		if s.oneIn(8) && s.helm == "helm3" {
			s.helm = tools[len(tools)-1]
		}
		if s.oneIn(6) && s.deployed != nil {
			s.changeChart(2)
			s.tell("timed out: %d", s.run("--wait", "--timeout=300ms").ExitCode)
			s.settle(false)
		}
		s.actAsOthers()
		if s.earlier != nil && s.oneIn(4) {
			s.rollBack()
			s.upgrade(s.flags()...)
		}
		for range pick(s, 0, 0, 1, 1, 2) {
			s.editSomething()
		}
		s.changeChart(1 + s.random.IntN(3))
		if s.oneIn(8) && s.deployed != nil {
			s.setAdmission(pick(s, "policy", "webhook"))
			s.upgrade(s.flags()...)
			s.setAdmission("none")
		} else {
			s.upgrade(s.flags()...)
		}
	}
}

// rollBack leaves the chart as it is, for a pipeline to send it again.
func (s *story) rollBack() {
	manifestOf := func() string {
		result, _ := cluster.Dev.Helm(s.helm, "get", "manifest", "shop", "-n", s.namespace)
		return result.Stdout
	}
	before := manifestOf()
	result, _ := cluster.Dev.Helm(s.helm, "rollback", "shop", "-n", s.namespace)
	s.tell("rolled back: %d", result.ExitCode)
	if result.ExitCode == 0 {
		s.deployed = s.earlier
		s.isRolledBack = manifestOf() != before
	}
}

func (s *story) changeChart(times int) {
	for range times {
		name := pick(s, slices.Sorted(maps.Keys(changes))...)
		changes[name](s)
		s.tell("chart: %s", name)
	}
	s.everMade = append(s.everMade, s.chart...)
	slices.SortFunc(s.everMade, func(a, b object) int { return cmp.Compare(a.name, b.name) })
	s.everMade = slices.CompactFunc(s.everMade, func(a, b object) bool { return a.name == b.name })
	s.writeChart()
}

func (s *story) flags() (flags []string) {
	known := []string{"--force", "--take-ownership", "--no-hooks"}
	if s.helm != "helm3" {
		known = append(known, "--force-replace", "--force-conflicts", "--force-conflicts", "--server-side=true", "--server-side=false")
	}
	for range pick(s, 0, 0, 1, 1, 2) {
		flags = append(flags, pick(s, known...))
	}
	return append(flags, "--install", "--create-namespace")
}

func (s *story) arguments(flags []string) []string {
	return append([]string{"upgrade", "shop", s.dir, "-n", s.namespace}, flags...)
}

func (s *story) run(flags ...string) testcluster.Result {
	result, _ := cluster.Dev.Helm(s.helm, append(s.arguments(flags), "--set=next=true")...)
	require.NoError(s, cluster.AwaitSchemas(s.Context()))
	return result
}

// withValues are the ways in which the gate gets the value that the real run has.
var withValues = []string{
	`"$@" --set next=true`,
	`echo 'next: true' | "$@" -f -`,
	`echo 'next: true' | "$@" -f /dev/stdin`,
	`printf true | "$@" --set-file next=-`,
	`"$@" -f <(echo 'next: true')`,
	`cd "$(mktemp -d)" && mkfifo pipe && { echo 'next: true' >pipe & } && "$@" -f pipe; code=$?; rm -r "$PWD"; exit $code`,
}

// upgrade asks the gate, and then upgrades whatever it says.
func (s *story) upgrade(flags ...string) {
	s.tell("%s %s", s.helm, flags)
	s.edits = slices.DeleteFunc(s.edits, func(e edit) bool { return !s.stands(e) })
	holdings, before, line := s.holdings(), s.state(), pick(s, withValues...)
	gate := append(s.arguments(flags), "-o", "json")
	said, _ := cluster.Dev.GateIn(line, s.helm, gate...)
	limitedUser := pick(s, "reader", "reader", "viewer")
	saidToLimited, _ := limited[limitedUser].GateIn(line, s.helm, gate...)
	require.Equal(s, holdings, s.holdings(), "the gate has changed something")
	assert.NotContains(s, said.Stdout+said.Stderr+saidToLimited.Stdout+saidToLimited.Stderr, secretWord)
	var previews preview.Previews
	require.NoError(s, json.Unmarshal([]byte(said.Stdout), &previews), said.Stderr)

	if said.ExitCode == 1 && s.oneIn(3) {
		if flags, isFollowed := s.followAdvice(flags); isFollowed {
			result := s.run(flags...)
			assert.Zero(s, result.ExitCode, "it fails after the advice:\n%s\n%s", strings.Join(s.told, "\n"), result.Stderr)
			s.settle(result.ExitCode == 0)
			return
		}
	}
	result := s.run(flags...)
	truth := s.truthOf(result, holdings, before)
	s.counts["upgrades"]++
	s.counts["truth: "+truth]++
	about := fmt.Sprintf("%s\ntruth: %s %.700s\ngate: %s", strings.Join(s.told, "\n"), truth, result.Stderr, gist(&previews))
	s.counts[fmt.Sprintf("the %s's exit code %d", limitedUser, saidToLimited.ExitCode)]++
	assert.False(s, saidToLimited.ExitCode == 0 && truth != "good", "it has passed the %s's gate:\n%s", limitedUser, about)
	assert.False(s, saidToLimited.ExitCode == 1 && said.ExitCode == 0,
		"only the %s's gate is shut:\n%s\n%s", limitedUser, about, saidToLimited.Stdout)
	switch verdict := string(previews.Verdict()); {
	case said.ExitCode == 0:
		assert.Equal(s, "good", truth, "it has passed the gate:\n%s", about)
	case said.ExitCode != 1:
		s.counts["unknown"]++
		s.Log("unknown:\n", about)
	case truth == "good":
		s.counts["false alarms"]++
		s.Log("false alarm:\n", about)
	case verdict != truth:
		s.counts["blocked as "+verdict+", and it "+truth]++
		s.Log("another verdict:\n", about)
	}
	s.tell("  %s", truth)
	s.settle(result.ExitCode == 0)
}

func (s *story) truthOf(result testcluster.Result, holdings map[types.UID]object, before state) string {
	if result.ExitCode != 0 {
		return "fails"
	}
	for uid, o := range holdings {
		if live := s.live(o); live == nil || live.GetUID() != uid {
			return "destroys"
		}
	}
	if loss := s.lossSince(before); loss != "" {
		s.tell("  %s", loss)
		s.counts["lost without a deletion of data"]++
		return "destroys"
	}
	if s.isRolledBack {
		s.counts["rollbacks undone"]++
		return "undoes"
	}
	for _, e := range s.edits {
		// Nothing shows whether a failed revision got as far as to make what is missing now.
		isDeployed := slices.ContainsFunc(s.deployed, func(o object) bool { return o.name == e.name })
		switch {
		case s.stands(e):
		case e.value == nil && !isDeployed:
			s.counts["excused: the removal of what only a failed revision made"]++
		default:
			s.tell("  undone: %s %v", e.name, e.path)
			return "undoes"
		}
	}
	return "good"
}

// settle mends the chart after a failure, by going back to the last that worked or by only taking out the faults.
func (s *story) settle(hasWorked bool) {
	for i := range s.chart {
		if s.chart[i].fault != "a null label" {
			s.chart[i].fault = ""
		}
	}
	s.isRolledBack, s.earlier = false, nil
	if hasWorked {
		if !s.hasFailed {
			s.earlier = s.deployed
		}
		s.deployed = slices.Clone(s.chart)
	} else if s.deployed != nil && !s.oneIn(3) {
		s.chart = slices.Clone(s.deployed)
	}
	s.hasFailed = !hasWorked
}

func gist(previews *preview.Previews) (text string) {
	for _, component := range previews.Components {
		text += fmt.Sprintf("%s %.400s", component.Verdict, component.Reason)
	}
	for _, o := range previews.Objects {
		text += fmt.Sprintf("\n  %s %s %s %.300s", o.Verdict, o.Kind, o.Name, o.Reason)
		for _, field := range o.Fields {
			text += fmt.Sprintf(" | %s %s %s", field.Effect, field.Path, field.Manager)
		}
	}
	return text
}
