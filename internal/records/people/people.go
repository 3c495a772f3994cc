// Package people guesses from names whether a writer is a person or a program.
// Only advice rests on that guess. No finding does.
package people

import (
	"strings"

	"github.com/fieldwatch/fieldwatch/internal/fields/pattern"
)

// handTools are the manager names of programs with which people edit objects.
var handTools = []string{"kubectl*", "oc", "k9s", "Mozilla", "node-fetch", "dashboard", "headlamp*", "lens*", "argocd-server"}

// IsHandTool reports whether a manager name is that of a tool such as kubectl.
func IsHandTool(manager string) bool {
	return pattern.Any(handTools, manager)
}

// IsServiceAccount reports whether a user is a ServiceAccount of Kubernetes or of Google Cloud.
func IsServiceAccount(user string) bool {
	return strings.HasPrefix(user, "system:serviceaccount:") || strings.HasSuffix(user, ".gserviceaccount.com")
}

// IsPerson reports whether a user has a mail address for a name, or that of a cluster's first admin.
func IsPerson(user string) bool {
	return !IsServiceAccount(user) && pattern.Any([]string{"*@*", "admin", "*-admin", "*:admin", "masterclient"}, user)
}

// SuitsAsOwner reports whether a user may be suggested as an owner's. Of those who run a tool such as Helm, only a pipeline is.
func SuitsAsOwner(user string, isRunByPeople bool) bool {
	return IsServiceAccount(user) || (!isRunByPeople && !IsPerson(user))
}
