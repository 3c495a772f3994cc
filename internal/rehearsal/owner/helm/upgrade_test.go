package helm_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/fieldwatch/fieldwatch/internal/reason"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/preview"
	. "github.com/fieldwatch/fieldwatch/internal/testing/testowner"
)

const (
	claim     = "{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: app}, spec: {volumeName: disk}}"
	job       = "{apiVersion: batch/v1, kind: Job, metadata: {name: app}, spec: {ttlSecondsAfterFinished: 1}}"
	namespace = "{apiVersion: v1, kind: Namespace, metadata: {name: other}}"
	crd       = `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: app}, spec: {group: example.com,
  names: {kind: Gadget, plural: gadgets}, versions: [{name: v1, served: true, schema: {openAPIV3Schema: {type: object, properties: {
    spec: {type: object, properties: {size: {type: integer}}}}}}}]}}`
	set = "{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: app}, " +
		"spec: {replicas: 2, persistentVolumeClaimRetentionPolicy: {whenDeleted: Delete, whenScaled: Delete}, " +
		"volumeClaimTemplates: [{metadata: {name: data}}]}}"
)

var replicasClaim = strings.Replace(claim, "app", "data-app-1", 1)

// upgrading installs some manifests, and gives the gate the next. Both have the ConfigMap app besides.
func upgrading(revision Revision, last, next []string, then ...func(*World)) func(*World) {
	return func(w *World) {
		w.Install(revision, append(last, ConfigMap)...)
		gate(w, append(next, ConfigMap)...)
		for _, step := range then {
			step(w)
		}
	}
}

func all(manifests ...string) []string { return manifests }

func creating(manifest string) func(*World) {
	return func(w *World) { w.Create("someone", manifest) }
}

func hasNote(code reason.Code) func(*World, *preview.Previews) {
	return func(w *World, previews *preview.Previews) {
		assert.True(w, slices.ContainsFunc(previews.Remarks, func(note reason.Reason) bool { return note.Code == code }), previews.Remarks)
	}
}

func isAsAWhole(verdict preview.Verdict, code reason.Code) func(*World, *preview.Previews) {
	return func(w *World, previews *preview.Previews) {
		assert.Equal(w, verdict, previews.Verdict())
		assert.Equal(w, code, previews.Components[0].Findings[0].Code)
	}
}

func TestWhatGoesWithADeletion(t *testing.T) {
	dropping := func(manifest string, then ...func(*World)) func(*World) {
		return upgrading(serverSide, all(manifest), nil, then...)
	}
	refused := func(method string) func(*World) {
		return func(w *World) {
			upgrading(clientSide, all(extra), nil)(w)
			w.Answer("delete", "ConfigMap", apierrors.NewBadRequest("a webhook denied the request"))
			if method != "unknown" {
				w.DryRun("upgrade", method, ConfigMap)
			}
		}
	}
	const retained = "{apiVersion: v1, kind: PersistentVolume, metadata: {name: disk}, spec: {persistentVolumeReclaimPolicy: Retain}}"
	CheckRules(t, map[string]Rule{
		"an operator's finalizer is no loss": {
			Story: dropping(Gadget, func(w *World) { w.Edit("operator", Gadget, "metadata: {finalizers: [cleanup]}") }),
			Want:  "updates Gadget | updates",
		},
		"a claim": {Story: dropping(claim), Want: "destroys PersistentVolumeClaim | updates", Why: reason.LosesClaim},
		"a retained claim": {
			Story: dropping(claim, creating(retained)), Want: "destroys PersistentVolumeClaim | updates", Why: reason.LosesRetainedClaim,
		},
		"a claim to be kept": {Story: dropping(Marked(claim, "annotations: {helm.sh/resource-policy: keep}"))},
		"a volume":           {Story: dropping(retained), Want: "destroys PersistentVolume/disk | updates"},
		"a CRD with objects": {
			Story: dropping(crd, creating(Gadget)), Want: "destroys CustomResourceDefinition | updates", Why: reason.LosesObjects,
		},
		"a CRD without any": {Story: dropping(crd), Want: "updates CustomResourceDefinition | updates"},
		"a CRD, unlisted": {
			Story: dropping(crd, func(w *World) { w.Forbid("list", "Gadget") }), Want: "unknown CustomResourceDefinition | updates",
		},
		"a set and its claim": {Story: dropping(set, creating(replicasClaim)), Want: "destroys StatefulSet | updates", Why: reason.LosesClaims},
		"a set that retains": {
			Story: dropping(strings.ReplaceAll(set, ": Delete", ": Retain"), creating(replicasClaim)), Want: "updates StatefulSet | updates",
		},
		"a set that shrinks": {
			Story: upgrading(serverSide, all(set), all(strings.Replace(set, "2", "1", 1)), creating(replicasClaim)),
			Want:  "destroys StatefulSet | updates .spec.replicas helm",
		},
		"a set whose ordinals move": {
			Story: upgrading(serverSide, all(set), all(strings.Replace(set, "2", "2, ordinals: {start: 2}", 1)), creating(replicasClaim)),
			Want:  "destroys StatefulSet | updates .spec.ordinals",
		},
		"a set that shrinks, beside one whose name ends alike": {
			Story: upgrading(serverSide, all(set), all(strings.Replace(set, "2", "1", 1)),
				creating(strings.Replace(claim, "app", "data-shop-app-1", 1))),
			Want: "updates StatefulSet | updates .spec.replicas helm",
		},
		"a set that grows": {
			Story: upgrading(serverSide, all(set), all(strings.Replace(set, "2", "3", 1)), creating(replicasClaim)),
			Want:  "updates StatefulSet | updates .spec.replicas helm",
		},
		"the owner of a claim": {
			Story: dropping(extra, func(w *World) {
				w.Create("someone", Marked(claim, "ownerReferences: [{uid: '"+string(w.Get(extra).GetUID())+"'}]"))
			}),
			Want: "destroys ConfigMap/extra | updates",
		},
		"a Job that has expired by its last manifest": {
			Story: upgrading(serverSide, all(job), all(strings.Replace(job, "ttlSecondsAfterFinished", "backoffLimit", 1)),
				func(w *World) { w.Delete(job) }),
			Want: "updates Job | updates",
		},
		"an object that is on its way out": {
			Story: upgrading(serverSide, nil, nil, func(w *World) {
				w.Edit("helm", ConfigMap, "metadata: {deletionTimestamp: '2026-01-01T00:00:00Z'}")
			}),
			Want: "leaves ConfigMap", Why: reason.IsBeingDeleted,
		},
		"a namespace": {
			Story: dropping(namespace, creating(Marked(Gadget, "namespace: other"))), Want: "destroys Namespace/other | updates",
			Check: func(w *World, previews *preview.Previews) {
				assert.Equal(w, "Gadget (1)", previews.Objects[0].Why.About)
			},
		},
		"a refusal under Helm 3":   {Story: refused(""), Want: "leaves ConfigMap/extra"},
		"a refusal under Helm 4":   {Story: refused("csa"), Want: "fails ConfigMap/extra"},
		"a refusal under any Helm": {Story: refused("unknown"), Want: "unknown ConfigMap/extra"},
	})
}

func TestTheReleasesState(t *testing.T) {
	second, third := strings.Replace(Deployment, "app:1", "app:2", 1), strings.Replace(Deployment, "app:1", "app:3", 1)
	timedOut := func(then ...func(*World)) func(*World) {
		return upgrading(serverSide, all(Deployment), all(third), append([]func(*World){func(w *World) {
			w.Install(Revision{Number: 2, Status: "failed", IsServerSide: true}, second, ConfigMap)
		}}, then...)...)
	}
	CheckRules(t, map[string]Rule{
		"half uninstalled": {
			Story: upgrading(Revision{Status: "uninstalling"}, nil, nil), Check: isAsAWhole(preview.Fails, reason.NeverDeployed),
		},
		"a stored version that is gone": {
			Story: upgrading(serverSide, all(Gadget), all(Gadget), func(w *World) {
				w.Store(serverSide, ConfigMap, strings.Replace(Gadget, "/v1", "/v0", 1))
			}),
			Check: isAsAWhole(preview.Fails, reason.RecordNotServed),
		},
		"hidden from the user": {
			Story: upgrading(serverSide, nil, nil, func(w *World) { w.Forbid("list", "Secret") }),
			Check: isAsAWhole(preview.Unknown, reason.ReleaseUnread),
		},
		"what a failed revision wrote": {
			Story: timedOut(), Want: "updates Deployment | updates .image helm", Check: hasNote(reason.LastRunFailed),
		},
		"the same without manifests": {
			Story: timedOut(func(w *World) { w.Desired = "" }), Want: "updates Deployment | updates .image helm",
			Check: hasNote(reason.LastRunFailed),
		},
		"a hotfix over that": {Story: timedOut((*World).SetImage), Want: conflict},
		"what a failed revision deleted": {
			Story: upgrading(serverSide, all(extra), all(extra), func(w *World) {
				w.Store(Revision{Number: 2, Status: "failed", Description: "context deadline exceeded"}, ConfigMap)
				w.Delete(extra)
			}),
			Want: "updates ConfigMap/extra | updates",
		},
		"what it may not have come to delete": {
			Story: upgrading(serverSide, all(extra), all(extra), func(w *World) {
				w.Store(Revision{Number: 2, Status: "failed", Description: "the policy denied request"}, ConfigMap)
				w.Delete(extra)
			}),
			Want: "unknown ConfigMap/extra | sets",
		},
		"no manifests":    {Story: func(w *World) { w.Install(serverSide, ConfigMap) }, Check: hasNote(reason.UnchangedRender)},
		"a first install": {Story: func(w *World) { w.DryRun("install", "ssa", ConfigMap) }, Want: "updates ConfigMap | updates"},
		"a first install, from a registry's template": {
			Story: func(w *World) { gate(w, "Pulled: a\nDigest: b", "# Source: shop/templates/a.yaml\n"+ConfigMap) },
			Want:  "updates ConfigMap | updates", Check: hasNote(reason.AssumesInstall),
		},
		"a first install without its namespace": {
			Story: func(w *World) {
				w.Delete("{apiVersion: v1, kind: Namespace, metadata: {name: shop}}")
				w.DryRun("install", "", ConfigMap)
			},
			Want: "fails ConfigMap", Check: isAsAWhole(preview.Fails, reason.NoNamespace),
		},
		"a chart that renders nothing": {
			Story: func(w *World) { w.Install(serverSide, claim); w.DryRun("upgrade", "ssa") }, Want: "destroys PersistentVolumeClaim | updates",
		},
	})
}

func TestEachRequestIsTried(t *testing.T) {
	adding := func(then ...func(*World)) func(*World) { return upgrading(serverSide, nil, all(extra), then...) }
	coloured := strings.Replace(Gadget, "size: 1", "size: 1, colour: red", 1)
	redefined := func(field string) string { return strings.Replace(crd, "size:", field+", size:", 1) }
	CheckRules(t, map[string]Rule{
		"a misspelt field": {
			Story: upgrading(serverSide, nil, all(strings.Replace(extra, "data: {level", "dta: {level", 1))), Want: "fails ConfigMap/extra",
		},
		"a denial, with all its lines": {
			Story: adding(func(w *World) { w.Deny("extra") }), Want: "fails ConfigMap/extra",
			Check: func(w *World, previews *preview.Previews) {
				assert.Contains(w, previews.Objects[0].Why.Message, "\nit is frozen")
			},
		},
		"no namespace": {Story: upgrading(serverSide, nil, all(Marked(extra, "namespace: other"))), Want: "fails ConfigMap/extra"},
		"a namespace of the same run": {
			Story: upgrading(serverSide, nil, all(Marked(extra, "namespace: other"), namespace),
				creating(strings.Replace(namespace, "other", "default", 1))),
			Want: "updates ConfigMap/extra | updates\nupdates Namespace/other | updates",
		},
		"no answer": {
			Story: upgrading(clientSide, nil, all(extra), func(w *World) { w.Break("create", "ConfigMap") }), Want: "unknown ConfigMap/extra",
		},
		"an unchanged object, server-side": {Story: upgrading(serverSide, nil, nil, func(w *World) { w.Deny("app") }), Want: "fails ConfigMap"},
		"an unchanged object, client-side": {Story: upgrading(clientSide, nil, nil, func(w *World) { w.Deny("app") })},
		"a CRD's new field": {
			Story: upgrading(serverSide, all(crd, Gadget), all(redefined("colour: {type: string}"), coloured)),
			Want:  "updates CustomResourceDefinition | updates .spec.versions helm\nupdates Gadget | updates .spec.colour",
		},
		"a CRD's new field, of another type": {
			Story: upgrading(clientSide, all(crd, Gadget), all(redefined("colour: {type: integer}"), coloured)),
			Want:  "fails Gadget\nupdates CustomResourceDefinition | updates .spec.versions helm",
		},
		"another release's object": {
			Story: adding(creating(Marked(extra, "annotations: {meta.helm.sh/release-name: blog, meta.helm.sh/release-namespace: shop}"))),
			Want:  "fails ConfigMap/extra", Why: reason.OfOtherRelease,
		},
	})
}

func TestWhatIsNobodysChange(t *testing.T) {
	null := Marked(extra, "labels: {tier: null}")
	limited := func(cpu string) string {
		return strings.Replace(Deployment, "image:", "resources: {limits: {cpu: "+cpu+", memory: 1Gi}}, image:", 1)
	}
	CheckRules(t, map[string]Rule{
		"a Job that has expired": {
			Story: upgrading(serverSide, all(job), all(job), func(w *World) { w.Delete(job) }), Want: "updates Job | updates",
			Why: reason.CreatesExpired,
		},
		"a label that is null": {
			Story: upgrading(clientSide, all(Marked(extra, "labels: {tier: ''}")), all(null),
				func(w *World) { w.Store(clientSide, null, ConfigMap) }),
		},
		"a quantity that is null": {
			Story: upgrading(clientSide, all(limited("'0'")), all(limited("null")),
				func(w *World) { w.Store(clientSide, limited("null"), ConfigMap) }),
			Want: "updates Deployment | updates .resources.limits.cpu helm",
		},
		"a key that another manager keeps": {
			Story: upgrading(serverSide, all(extra), all(strings.Replace(extra, "level", "other", 1)), func(w *World) { w.Apply("ci", extra) }),
			Want:  "leaves ConfigMap/extra | leaves .data.level ci | updates .data.other", Why: reason.DropDoesNotArrive,
		},
	})
}

func TestHooks(t *testing.T) {
	hook := func(manifest, events, policy string) string {
		if policy != "" {
			policy = ", helm.sh/hook-delete-policy: " + policy
		}
		return Marked(manifest, "annotations: {helm.sh/hook: '"+events+"'"+policy+"}")
	}
	with := func(hook string, then ...func(*World)) func(*World) {
		return upgrading(clientSide, nil, all(hook), then...)
	}
	invalid := func(w *World) { w.Deny("extra") }
	CheckRules(t, map[string]Rule{
		"a sound one":            {Story: with(hook(extra, "pre-upgrade", "")), Check: hasNote(reason.HooksNotPreviewed)},
		"an invalid one":         {Story: with(hook(extra, "post-install, post-upgrade", ""), invalid), Want: "fails ConfigMap/extra"},
		"one of another event":   {Story: with(hook(extra, "pre-install", ""), invalid)},
		"left over, and deleted": {Story: with(hook(extra, "pre-upgrade", ""), creating(extra))},
		"left over, in the way": {
			Story: with(hook(extra, "pre-upgrade", "hook-succeeded"), creating(extra)), Want: "fails ConfigMap/extra", Why: reason.HookInTheWay,
		},
		"left over, and slow to go": {
			Story: with(hook(extra, "pre-upgrade", ""), creating(extra), func(w *World) {
				w.Edit("someone", extra, "metadata: {deletionTimestamp: '2026-01-01T00:00:00Z'}")
			}),
			Want: "unknown ConfigMap/extra", Why: reason.HookLingers,
		},
		"in its own way": {Story: with(hook(extra, "pre-upgrade,post-upgrade", "hook-failed")), Want: "fails ConfigMap/extra"},
		"a claim that is made anew": {
			Story: with(hook(claim, "pre-upgrade", ""), creating(claim)), Want: "destroys PersistentVolumeClaim | updates",
		},
		"before the namespace that it needs": {
			Story: upgrading(clientSide, nil, all(namespace, Marked(hook(extra, "pre-upgrade", ""), "namespace: other"))),
			Want:  "fails ConfigMap/extra\nupdates Namespace/other | updates",
		},
	})
}

func TestWhatTheUserMayNotDo(t *testing.T) {
	next := strings.Replace(ConfigMap, "info", "debug", 1)
	upgrade := func(w *World) {
		w.Install(Revision{}, ConfigMap)
		w.DryRun("upgrade", "", next)
	}
	CheckRules(t, map[string]Rule{
		"fails for one who may store a revision": {
			Story: func(w *World) { upgrade(w); w.Forbid("patch", "ConfigMap") }, Want: "fails ConfigMap", Why: reason.Refused,
		},
		"is unknown for one who only previews": {
			Story: func(w *World) { upgrade(w); w.Forbid("patch", "ConfigMap"); w.Forbid("create", "Secret") },
			Want:  "unknown ConfigMap | updates .data.level helm", Why: reason.NotValidated,
		},
		"passes if that one says so": {
			Story: func(w *World) {
				upgrade(w)
				w.Forbid("patch", "ConfigMap")
				w.Forbid("create", "Secret")
				w.AllowsUnvalidated = true
			},
			Want:  "updates ConfigMap | updates .data.level helm",
			Check: func(w *World, previews *preview.Previews) { assert.False(w, previews.Objects[0].Validated) },
		},
		"hides no edit that a replace would remove": {
			Story: upgrading(clientSide, all(Deployment), all(Deployment), func(w *World) {
				w.Edit("kubectl-patch", Deployment, "spec: {minReadySeconds: 7}")
				w.Method = "replace"
				w.Forbid("update", "Deployment")
				w.Forbid("patch", "Deployment")
			}),
			Want: "undoes Deployment | removes .spec.minReadySeconds kubectl-patch",
		},
		"does not matter if nothing changes": {
			Story: upgrading(serverSide, nil, nil, func(w *World) { w.Forbid("patch", "ConfigMap"); w.Forbid("create", "Secret") }),
		},
		"keeps Helm from finishing its record": {
			Story: func(w *World) { upgrade(w); w.Forbid("update", "Secret") },
			Want:  "updates ConfigMap | updates .data.level helm",
			Check: func(w *World, p *preview.Previews) {
				assert.Equal(w, reason.RecordRefused, p.Components[0].Findings[0].Code)
			},
		},
	})
}

func TestWhatAChartHasTwiceOrAsAHook(t *testing.T) {
	hook := Marked(ConfigMap, "annotations: {helm.sh/hook: pre-upgrade}")
	CheckRules(t, map[string]Rule{
		"a new object, twice": {
			Story: func(w *World) { w.Install(Revision{}, Gadget); w.DryRun("upgrade", "", Gadget, ConfigMap, ConfigMap) },
			Want:  "fails ConfigMap", Why: reason.MadeTwice,
		},
		"the last of two wins": {Story: func(w *World) {
			w.Install(Revision{}, ConfigMap)
			w.DryRun("upgrade", "", strings.Replace(ConfigMap, "info", "debug", 1), ConfigMap)
		}},
		"an edited hook": {Want: "undoes ConfigMap | removes kubectl-edit", Story: func(w *World) {
			w.Install(Revision{}, Gadget)
			w.Create("helm", hook)
			w.Edit("kubectl-edit", hook, "data: {level: debug}")
			w.DryRun("upgrade", "", Gadget, hook)
		}},
	})
}

func TestAFirstInstallReadsNoOtherNamespacesSecrets(t *testing.T) {
	w := New(t)
	w.Create("admin", namespace)
	w.Install(Revision{Namespace: "other"}, ConfigMap)
	w.Desired, w.Component = "# Source: new/templates/a.yaml\n{apiVersion: v1, kind: Secret, metadata: {name: app}}", "new"
	earlier := len(w.API.Requests())
	assert.Equal(t, preview.Updates, w.Preview().Verdict())
	for _, request := range w.API.Requests()[earlier:] {
		assert.True(t, request.Kind.Kind != "Secret" || request.Namespace == "shop", "%+v", request)
	}
}
