// Package testcluster runs etcd, kube-apiserver and fieldwatch on loopback,
// for the demo, the end-to-end tests and the measurements.
package testcluster

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// Root returns a path in the checkout.
func Root(elements ...string) string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(append([]string{filepath.Dir(file), "..", "..", ".."}, elements...)...)
}

// Tool returns the path of a tool that hack/tools.sh knows, and installs it if need be.
func Tool(name string) (string, error) {
	command := exec.Command(Root("hack", "tools.sh"), name)
	command.Stderr = os.Stderr
	path, err := command.Output()
	if err != nil {
		return "", fmt.Errorf("setting up %s: %w", name, err)
	}
	return strings.TrimSpace(string(path)), nil
}

// Build compiles a command of this module into dir, and returns its path.
func Build(dir, folder string) (string, error) {
	binary := filepath.Join(dir, filepath.Base(folder))
	command := exec.Command("go", "build", "-o", binary, "./"+folder)
	command.Dir = Root()
	if output, err := command.CombinedOutput(); err != nil {
		return "", fmt.Errorf("building %s: %w\n%s", folder, err, output)
	}
	return binary, nil
}

// Command is exec.Command in an environment that leads to no cluster but the one given, which may be none.
func Command(kubeconfig, program string, args ...string) *exec.Cmd {
	command := exec.Command(program, args...)
	command.Env = slices.DeleteFunc(os.Environ(), func(variable string) bool {
		return strings.HasPrefix(variable, "KUBERNETES_") || strings.HasPrefix(variable, "HELM_")
	})
	if kubeconfig == "" {
		kubeconfig = os.DevNull
	}
	command.Env = append(command.Env, "KUBECONFIG="+kubeconfig, "KUBERC=off")
	if kubeconfig != os.DevNull {
		command.Env = append(command.Env, "KUBECACHEDIR="+filepath.Join(filepath.Dir(kubeconfig), "cache"))
	}
	return command
}

// Result is what a finished command printed.
type Result struct {
	Stdout, Stderr string
	ExitCode       int
}

// Run runs a command to its end. A non-zero exit code is an error too.
func Run(command *exec.Cmd, stdin string) (Result, error) {
	var stdout, stderr bytes.Buffer
	command.Stdin = strings.NewReader(stdin)
	command.Stdout = &stdout
	command.Stderr = &stderr
	err := command.Run()
	if err != nil {
		err = fmt.Errorf("%s: %w: %s", strings.Join(command.Args, " "), err, stderr.String())
	}
	return Result{Stdout: stdout.String(), Stderr: stderr.String(), ExitCode: command.ProcessState.ExitCode()}, err
}
