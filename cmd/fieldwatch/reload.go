package main

import (
	"context"
	"os"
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

	// seen stands for the files as they were last read, valid or not.
	seen    string
	current atomic.Pointer[policiesInForce]
	fault   atomic.Pointer[error]
}

type policiesInForce struct {
	set    *policies.Set
	digest string
}

func newReloader(flags *policyFlags, diagnostics logr.Logger) (*reloader, loadedPolicies, error) {
	r := &reloader{flags: flags, diagnostics: diagnostics}
	r.seen = r.readDigest()
	loaded, err := flags.load()
	if err != nil {
		return nil, loaded, err
	}
	r.current.Store(&policiesInForce{set: loaded.set(), digest: r.seen})
	r.fault.Store(new(error))
	return r, loaded, nil
}

// readDigest returns the fault in place of a digest if the settings cannot be read.
func (r *reloader) readDigest() string {
	reader := policyReader{readFile: readRegularFile}
	settings, err := r.flags.settings(reader)
	if err != nil {
		return err.Error()
	}
	return settings.digest(reader)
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
func (r *reloader) Policies() *policies.Set { return r.current.Load().set }

// Digest stands for the files that those came from.
func (r *reloader) Digest() string { return r.current.Load().digest }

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
	digest := r.readDigest()
	if digest == r.seen {
		return false
	}
	r.seen = digest
	loaded, err := r.flags.load()
	r.fault.Store(&err)
	if err != nil {
		r.diagnostics.Error(err, "The policy files have a fault; carrying on with the last valid ones")
		return true
	}
	r.current.Store(&policiesInForce{set: loaded.set(), digest: r.seen})
	r.diagnostics.Info("Took up the changed policy files", "policies", loaded.names())
	return true
}
