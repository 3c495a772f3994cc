package helm

import (
	"cmp"
	"context"
	"errors"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/fieldwatch/fieldwatch/internal/reason"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/apply"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/owner"
)

// revisionStep stores a revision, under a number that no real one has.
func (u upgrade) revisionStep() owner.Step {
	name, last := u.release.Name, u.release.basis
	record := owner.Stub(cmp.Or(u.store, "Secret"), cmp.Or(last.Namespace, name.Namespace), "sh.helm.release.v1."+name.Name+".v0")
	record.SetLabels(labels.Merge(u.rendering.Labels, labels.Set{"owner": "helm", "name": name.Name}))
	if record.GetKind() == "Secret" {
		record.Object["type"] = "helm.sh/release.v1"
	}
	return u.creationStep(record)
}

// tryStoring makes dry runs of the writes that come before any object's: that of --create-namespace, and those of the revision's Secret.
// A user who may store a revision is taken for the one who will run Helm, and any other for one who only previews.
func (u upgrade) tryStoring(ctx context.Context) (isRunner bool, obstacle reason.Reason) {
	if !u.rendering.isOfDryRun() || u.store == "" {
		return false, obstacle
	}
	name := u.release.Name
	secret := u.revisionStep().Action.(owner.Create)
	_, err := secret.Server.CreateAnew(ctx, secret.Intent)
	if errors.Is(err, apply.ErrNotPermitted) {
		return false, obstacle
	}
	secret.Server.IsOwnersUser = true
	if err == nil {
		err = secret.Server.Replace(ctx, secret.Intent)
	}
	if apply.IsRefusal(err) && !apierrors.IsNotFound(err) {
		return true, reason.Reason{Code: reason.RecordRefused, Message: err.Error()}
	}
	if u.isInstall && u.program.Flags.CreatesNamespace {
		namespace := u.creationStep(owner.Stub("Namespace", "", name.Namespace)).Action.(owner.Create)
		_, err := namespace.Server.Create(ctx, namespace.Intent)
		if errors.Is(err, apply.ErrNotPermitted) && !apply.NamesDryRunAccount(err.Error()) {
			return true, reason.Reason{Code: reason.MayNotMakeNamespace}
		}
	}
	return true, obstacle
}
