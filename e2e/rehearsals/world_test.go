package rehearsals

import (
	_ "embed"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"

	"github.com/fieldwatch/fieldwatch/internal/testing/testcluster"
)

// secretWord starts each of the Secrets' values.
const secretWord = "hunter2"

var (
	//go:embed testdata/objects.yaml
	objectsFile string
	templates   = strings.Split(objectsFile, "---\n")

	cluster *testcluster.Cluster
	objects dynamic.Interface
)

func TestMain(m *testing.M) {
	if err := withCluster(func() { m.Run() }); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func withCluster(run func()) (err error) {
	cluster, err = testcluster.Start()
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, cluster.Stop()) }()
	config := rest.CopyConfig(cluster.Dev.Config)
	config.WarningHandler = rest.NoWarnings{}
	objects, err = dynamic.NewForConfig(config)
	if err != nil {
		return err
	}
	if err := cluster.InstallTestKinds(); err != nil {
		return err
	}
	run()
	return nil
}

// owner is a real program that applies manifests.
type owner struct {
	name, manager string
	// helm is the tool's name, or empty for kubectl.
	helm  string
	flags []string
	// policy is a preset, or else the spec of a policy.
	policy, labels string
}

var owners = []owner{
	{name: "helm3", manager: "helm", helm: "helm3", policy: "helm"},
	{name: "helm4-client-side", manager: "helm", helm: "helm", flags: []string{"--server-side=false"}, policy: "helm"},
	{name: "helm4-server-side", manager: "helm", helm: "helm", flags: []string{"--server-side=true"}, policy: "helm"},
	{
		name:    "kubectl-apply",
		manager: "gitops",
		labels:  ", managed-by: gitops",
		policy:  "{managed: {labels: [managed-by=gitops]}, owner: {managers: [gitops]}}",
	},
	{
		name: "forced-apply", manager: testcluster.OwnerManager, flags: []string{"--server-side", "--force-conflicts"},
		labels: ", operator.kyma-project.io/managed-by: kyma", policy: "kyma",
	},
}

// release is one copy of a round's objects, in a namespace of its own.
type release struct {
	*testing.T
	owner
	namespace string
	// kinds has the template of each object.
	kinds []int
	// dir is where its commands run.
	dir string
}

func (r release) nameOf(object int) string {
	return fmt.Sprintf("o%dx-%s", object, r.namespace)
}

var (
	objectNumber   = regexp.MustCompile(`\bo(\d+)x-`)
	ofOtherVersion = map[int]*regexp.Regexp{1: regexp.MustCompile(`(?m)^.* # 2\n`), 2: regexp.MustCompile(`(?m)^.* # 1\n`)}
)

func numberOf(name string) int {
	number, _ := strconv.Atoi(objectNumber.FindStringSubmatch(name)[1])
	return number
}

func (r release) manifest(object, version int) string {
	text := ofOtherVersion[version].ReplaceAllString(templates[r.kinds[object]], "")
	return strings.NewReplacer("NAME", r.nameOf(object), "VERSION", strconv.Itoa(version), "LABELS", "tier: web"+r.labels).Replace(text)
}

func (r release) manifests(version int) string {
	var all []string
	for object := range r.kinds {
		all = append(all, r.manifest(object, version))
	}
	return strings.Join(all, "---\n")
}

// failures is what an apply said went wrong.
type failures struct {
	objects map[int]bool
	// nameless counts the patches that Helm could not make. Its message does not say for which objects.
	nameless int
	text     string
}

// apply runs the owner. It goes on past an object that fails.
func (r release) apply(version int) failures {
	if r.helm == "" {
		arguments := append([]string{"apply", "-n", r.namespace, "--field-manager", r.manager, "-f", "-"}, r.flags...)
		result, _ := cluster.Owner.Kubectl(r.manifests(version), arguments...)
		failed := failures{objects: map[int]bool{}, text: result.Stderr}
		for object := range r.kinds {
			failed.objects[object] = !strings.Contains(result.Stdout, "/"+r.nameOf(object)+" ")
		}
		return failed
	}
	chart := r.TempDir()
	require.NoError(r, os.Mkdir(filepath.Join(chart, "templates"), 0o700))
	require.NoError(r, os.WriteFile(filepath.Join(chart, "templates", "all.yaml"), []byte(r.manifests(version)), 0o600))
	require.NoError(r, os.WriteFile(filepath.Join(chart, "Chart.yaml"), []byte("{apiVersion: v2, name: shop, version: 1.0.0}"), 0o600))
	result, _ := cluster.Owner.Helm(r.helm, append([]string{"upgrade", "--install", "shop", chart, "-n", r.namespace}, r.flags...)...)
	_, text, _ := strings.Cut(result.Stderr, "Error: ")
	failed := failures{objects: map[int]bool{}, nameless: strings.Count(text, "failed to create patch"), text: text}
	for _, name := range objectNumber.FindAllString(text, -1) {
		failed.objects[numberOf(name)] = true
	}
	require.Equal(r, result.ExitCode != 0, len(failed.objects)+failed.nameless > 0, result.Stderr)
	return failed
}

func (r release) install() {
	_, err := cluster.Admin.Kubectl("", "create", "namespace", r.namespace)
	require.NoError(r, err)
	failed := r.apply(1)
	for object, hasFailed := range failed.objects {
		require.False(r, hasFailed, "%s: %s", r.nameOf(object), failed.text)
	}
}

func (r release) client(object int) dynamic.ResourceInterface {
	manifest := unstructured.Unstructured{Object: parse(r.manifest(object, 1))}
	resource, _ := meta.UnsafeGuessKindToResource(manifest.GroupVersionKind())
	if manifest.GetKind() == "ClusterRole" {
		return objects.Resource(resource)
	}
	return objects.Resource(resource).Namespace(r.namespace)
}

func (r release) get(object int) *unstructured.Unstructured {
	live, err := r.client(object).Get(r.Context(), r.nameOf(object), metav1.GetOptions{})
	require.NoError(r, err)
	return live
}

func (r release) snapshot() (contents []tree) {
	for object := range r.kinds {
		contents = append(contents, r.contentOf(r.get(object)))
	}
	return contents
}

// holders has each object's entries, as texts in the order of their names.
func (r release) holders() (all [][]string) {
	for object := range r.kinds {
		var entries []string
		for _, entry := range r.get(object).GetManagedFields() {
			entries = append(entries, fmt.Sprint(entry.Manager, " ", entry.Operation, " ", entry.FieldsV1.GetRawString()))
		}
		slices.Sort(entries)
		all = append(all, entries)
	}
	return all
}

// edit makes the same edit in each copy that is given the same seed. It returns an empty shape if the API server refuses it.
func (r release) edit(object int, seed uint64) (shape, story string) {
	random, live := rand.New(rand.NewPCG(seed, 1)), r.get(object)
	before, version := r.contentOf(live), live.GetResourceVersion()
	shape, path := edit(random, live.Object)
	manager := []string{"kubectl-edit", "kubectl-edit", "kubectl-patch", "kubectl-set", "bot"}[random.IntN(5)]
	var err error
	switch how := random.IntN(20); {
	case how == 0 && r.name == "helm4-server-side":
		manager = r.manager
		fallthrough
	case how > 1:
		live, err = r.client(object).Update(r.Context(), live, metav1.UpdateOptions{FieldManager: manager})
	default:
		// Someone applies an edited copy of the whole object, and so shares all the rest.
		manager = "kubectl"
		live.SetManagedFields(nil)
		live.SetAnnotations(nil)
		live, err = r.client(object).Apply(r.Context(), live.GetName(), live, metav1.ApplyOptions{FieldManager: manager + "-ci", Force: true})
	}
	if err != nil || live.GetResourceVersion() == version {
		return "", ""
	}
	return shape, fmt.Sprintf("%s: %s %s %v", manager, shape, path, differences(before, r.contentOf(live)))
}

// fieldwatch runs a command on this release, with its next manifests if the owner's record does not have them.
func (r release) fieldwatch(version int, arguments ...string) testcluster.Result {
	policy := r.policy
	if strings.HasPrefix(policy, "{") {
		policy = filepath.Join(r.TempDir(), "policy.yaml")
		text := "{apiVersion: fieldwatch.dev/v1alpha1, kind: FieldPolicy, metadata: {name: own}, spec: " + r.policy + "}"
		require.NoError(r, os.WriteFile(policy, []byte(text), 0o600))
	}
	arguments = append(arguments, "-n", r.namespace, "--policy", policy)
	// Without its manifests, -n takes a cluster-scoped object only from a Helm release.
	if version == 2 || r.helm == "" {
		arguments = append(arguments, "--desired", "-")
	}
	command := testcluster.Command(cluster.Dev.Kubeconfig, cluster.Fieldwatch, arguments...)
	command.Dir = r.dir
	result, _ := testcluster.Run(command, r.manifests(version))
	// The last three are the word in base64, at each alignment.
	require.NotRegexp(r, secretWord+"|aHVudGVy|h1bnRlcj|odW50ZXI", result.Stdout+result.Stderr, "a Secret's value is shown")
	return result
}

func (r release) run(script string) testcluster.Result {
	result, _ := cluster.Dev.Shell(r.dir, script)
	return result
}
