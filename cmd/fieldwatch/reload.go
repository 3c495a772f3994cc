package main

import (
	"context"
	"os"
	"reflect"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"

	"github.com/fieldwatch/fieldwatch/policies"
)

// reloadInterval is short beside the minute that a kubelet may take to update a ConfigMap's files.
const reloadInterval = 2 * time.Second

// reloader takes up changes to the policy files. A restart would erase the pod's log, which may be the only history.
type reloader struct {
	flags       *policyFlags
	diagnostics logr.Logger

	seen    policyInputs
	current atomic.Pointer[policies.Set]
	fault   atomic.Pointer[error]
}

// policyInputs is all that the policies are made from.
type policyInputs struct {
	settings policySettings
	fault    string
	// files has each source's content, and nothing for a preset or a missing file.
	files []string
}

func newReloader(flags *policyFlags, diagnostics logr.Logger) (*reloader, loadedPolicies, error) {
	r := &reloader{flags: flags, diagnostics: diagnostics}
	r.seen = r.readInputs()
	loaded, err := flags.load()
	if err != nil {
		return nil, loaded, err
	}
	r.current.Store(loaded.set())
	r.fault.Store(new(error))
	return r, loaded, nil
}

func (r *reloader) readInputs() (inputs policyInputs) {
	var err error
	inputs.settings, err = r.flags.settings(policyReader{readFile: readRegularFile})
	if err != nil {
		inputs.fault = err.Error()
	}
	for _, source := range inputs.settings.Policies {
		content, _ := readRegularFile(source) // Loading says what is wrong.
		inputs.files = append(inputs.files, string(content))
	}
	return inputs
}

// readRegularFile leaves a pipe alone, which can be read only once.
func readRegularFile(name string) ([]byte, error) {
	info, err := os.Stat(name)
	if err != nil || !info.Mode().IsRegular() {
		return nil, err
	}
	return os.ReadFile(name)
}

// Policies returns the last ones that were valid.
func (r *reloader) Policies() *policies.Set { return r.current.Load() }

// Err is nil unless the files have a fault.
func (r *reloader) Err() error { return *r.fault.Load() }

// run calls changed after each change of the files, valid or not, until ctx ends.
func (r *reloader) run(ctx context.Context, changed func()) {
	ticks := time.Tick(reloadInterval)
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticks:
		}
		if r.reload() {
			changed()
		}
	}
}

func (r *reloader) reload() (hasChanged bool) {
	inputs := r.readInputs()
	if reflect.DeepEqual(inputs, r.seen) {
		return false
	}
	r.seen = inputs
	loaded, err := r.flags.load()
	r.fault.Store(&err)
	if err != nil {
		r.diagnostics.Error(err, "The policy files have a fault; carrying on with the last valid ones")
		return true
	}
	r.current.Store(loaded.set())
	r.diagnostics.Info("Took up the changed policy files", "policies", loaded.names())
	return true
}
