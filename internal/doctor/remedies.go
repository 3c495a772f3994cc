package doctor

import (
	"cmp"
	"context"
	"strings"

	"github.com/fieldwatch/fieldwatch/internal/printable"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/owner/helm"
)

// value is one of the chart's values, with the flag by which Helm sets it.
type value struct{ flag, key, text string }

// kubectl returns no command for a webhook that is called by URL, and so has no namespace.
func (i *installation) kubectl(arguments string) Remedy {
	if i.namespace == "" {
		return noRemedy
	}
	return run("kubectl -n " + i.namespace + " " + arguments)
}

// isRendered is true unless a person installed the chart with Helm. Argo CD leaves no release, and Flux would undo an upgrade by hand.
func (i *installation) isRendered() bool {
	return helm.ReleaseOf(i.configuration.Annotations).Name == "" || i.configuration.Labels["helm.toolkit.fluxcd.io/name"] != ""
}

func (i *installation) helmUpgrade(flags ...string) Remedy {
	release := cmp.Or(i.configuration.Labels[instanceLabel], "fieldwatch")
	namespace := cmp.Or(i.namespace, "NAMESPACE")
	upgrade := "helm upgrade " + printable.Shell(release) + " manifests/chart -n " + namespace + " --reset-then-reuse-values"
	return run(strings.Join(append([]string{upgrade}, flags...), " "))
}

// reapply brings back what the chart makes.
func (i *installation) reapply() Remedy {
	if i.isRendered() {
		return Remedy{Change: "Apply fieldwatch's manifests again."}
	}
	return i.helmUpgrade()
}

// set changes the chart's values, in the way that fits how it was installed.
func (i *installation) set(values ...value) Remedy {
	var flags, settings []string
	for _, v := range values {
		flags = append(flags, v.flag, printable.Shell(v.key+"="+v.text))
		settings = append(settings, v.key+" to "+v.text)
	}
	if i.isRendered() {
		return Remedy{Change: "In the values from which fieldwatch is rendered, set " + strings.Join(settings, " and ") + ", and apply it again."}
	}
	return i.helmUpgrade(flags...)
}

// restarting marks a remedy that changes the pods' template. Without a log store, their logs are the only history.
func (i *installation) restarting(remedy Remedy) Remedy {
	const pods = "app.kubernetes.io/name=fieldwatch,app.kubernetes.io/component=webhook"
	remedy.SaveLogs = i.kubectl("logs -l " + pods + " --tail=-1 >>fieldwatch.log").Command
	return remedy
}

// registrationRemedy undoes an edit of the configuration. Only a server-side upgrade needs --force-conflicts, and any other fails on it.
func (e *examination) registrationRemedy(ctx context.Context) Remedy {
	release, err := helm.NewReleases(e.cluster).Open(ctx, helm.ReleaseOf(e.configuration.Annotations))
	switch {
	case e.isRendered() || err != nil:
		return Remedy{
			Command: "kubectl delete validatingwebhookconfiguration " + printable.Shell(e.configuration.Name),
			Change:  "Then apply fieldwatch's manifests again.",
		}
	case release.IsServerSide:
		return e.helmUpgrade("--force-conflicts")
	default:
		return e.helmUpgrade()
	}
}
