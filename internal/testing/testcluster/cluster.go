package testcluster

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"
)

// The cast of the demo and the tests.
const (
	OwnerUser    = "system:serviceaccount:kcp-system:klm"
	OwnerManager = "declarative.kyma-project.io/applier"
	DevUser      = "dev@example.com"
)

// Cluster is a running etcd and kube-apiserver.
type Cluster struct {
	// Dir is a scratch folder that Stop removes.
	Dir string
	// Fieldwatch is the binary, built from the checkout.
	Fieldwatch        string
	Admin, Owner, Dev *User

	environment *envtest.Environment
	assets      string
}

// Start starts a cluster. Each of apiServerFlags is "name=value".
func Start(apiServerFlags ...string) (cluster *Cluster, err error) {
	ctrllog.SetLogger(logr.Discard())
	c := &Cluster{}
	c.assets, err = Tool("cluster")
	if err != nil {
		return nil, err
	}
	c.Dir, err = os.MkdirTemp("", "fieldwatch-")
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			err = errors.Join(err, c.Stop())
		}
	}()
	c.Fieldwatch, err = Build(c.Dir, "cmd/fieldwatch")
	if err != nil {
		return nil, err
	}
	err = c.startControlPlane(apiServerFlags)
	if err != nil {
		return nil, err
	}
	for name, user := range map[string]**User{"admin": &c.Admin, OwnerUser: &c.Owner, DevUser: &c.Dev} {
		*user, err = c.AddUser(name, "system:masters")
		if err != nil {
			return nil, err
		}
	}
	return c, nil
}

func (c *Cluster) startControlPlane(flags []string) error {
	environment := &envtest.Environment{
		BinaryAssetsDirectory:    c.assets,
		UseExistingCluster:       new(false),
		ControlPlaneStartTimeout: time.Minute,
	}
	// With envtest's own service range, a webhook behind a Service would be dialled off this machine.
	loopback := []string{"service-cluster-ip-range=127.96.0.0/16", "advertise-address=127.0.0.1", "endpoint-reconciler-type=none"}
	for _, flag := range append(loopback, flags...) {
		name, value, _ := strings.Cut(flag, "=")
		environment.ControlPlane.GetAPIServer().Configure().Set(name, value)
	}
	if _, err := environment.Start(); err != nil {
		return fmt.Errorf("starting etcd and kube-apiserver: %w", err)
	}
	c.environment = environment
	return nil
}

// Stop ends the cluster and removes its files.
func (c *Cluster) Stop() error {
	var err error
	if c.environment != nil {
		err = c.environment.Stop()
	}
	return errors.Join(err, os.RemoveAll(c.Dir))
}

// KubectlPath is the kubectl that fits the cluster.
func (c *Cluster) KubectlPath() string {
	return filepath.Join(c.assets, "kubectl")
}

// User is someone with a way into the cluster.
type User struct {
	Kubeconfig string
	Config     *rest.Config
	Client     *kubernetes.Clientset
	// HelmVariables are added to the environment of Helm and of the gate.
	HelmVariables []string

	kubectl string
}

// AddUser makes a client certificate.
func (c *Cluster) AddUser(name string, groups ...string) (*User, error) {
	added, err := c.environment.AddUser(envtest.User{Name: name, Groups: groups}, &rest.Config{QPS: -1})
	if err != nil {
		return nil, err
	}
	kubeconfig, err := added.KubeConfig()
	if err != nil {
		return nil, err
	}
	user := &User{Config: added.Config(), kubectl: c.KubectlPath()}
	user.Kubeconfig = filepath.Join(c.Dir, strings.NewReplacer(":", "-", "@", "-").Replace(name)+".kubeconfig")
	user.Client, err = kubernetes.NewForConfig(user.Config)
	return user, errors.Join(err, os.WriteFile(user.Kubeconfig, kubeconfig, 0o600))
}

// Kubectl runs the real kubectl as this user.
func (u *User) Kubectl(stdin string, args ...string) (Result, error) {
	return Run(Command(u.Kubeconfig, u.kubectl, args...), stdin)
}

// Helm runs the tool "helm" or "helm3" as this user, with none of this machine's settings.
func (u *User) Helm(tool string, args ...string) (Result, error) {
	return u.withHelm(tool, "", args)
}

// Gate runs `fieldwatch helm` with that tool.
func (u *User) Gate(tool string, args ...string) (Result, error) {
	return u.withHelm(tool, filepath.Join(filepath.Dir(u.Kubeconfig), "fieldwatch"), append([]string{"helm"}, args...))
}

// GateIn is Gate within a line of bash, in which "$@" stands for the command.
func (u *User) GateIn(line, tool string, args ...string) (Result, error) {
	gate := []string{"-c", line, "bash", filepath.Join(filepath.Dir(u.Kubeconfig), "fieldwatch"), "helm"}
	return u.withHelm(tool, "bash", append(gate, args...))
}

func (u *User) withHelm(tool, program string, args []string) (Result, error) {
	path, err := Tool(tool)
	if err != nil {
		return Result{ExitCode: -1, Stderr: err.Error()}, err
	}
	command := Command(u.Kubeconfig, cmp.Or(program, path), args...)
	home := filepath.Join(filepath.Dir(u.Kubeconfig), "helm")
	command.Env = append(command.Env, "HELM_BIN="+path, "HELM_CACHE_HOME="+home, "HELM_CONFIG_HOME="+home, "HELM_DATA_HOME="+home)
	command.Env = append(command.Env, u.HelmVariables...)
	return Run(command, "")
}

// Shell runs a script in a folder as this user, with kubectl and fieldwatch on its PATH.
func (u *User) Shell(dir, script string) (Result, error) {
	command := Command(u.Kubeconfig, "sh", "-s")
	programs := filepath.Dir(u.kubectl) + ":" + filepath.Dir(u.Kubeconfig)
	command.Dir, command.Env = dir, append(command.Env, "PATH="+programs+":"+os.Getenv("PATH"))
	return Run(command, script)
}

// Apply does what the owner does: a forced server-side apply.
func (u *User) Apply(manager, manifest string) error {
	_, err := u.Kubectl(manifest, "apply", "--server-side", "--force-conflicts", "--field-manager", manager, "-f", "-")
	return err
}
