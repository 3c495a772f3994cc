package auditlog

import (
	"slices"
	"strings"

	"github.com/fieldwatch/fieldwatch/internal/fields/rawjson"
	"github.com/fieldwatch/fieldwatch/internal/records/record"
)

// isGKEs reports whether an entry of Google's Cloud Logging is about a Kubernetes request.
func isGKEs(entry rawjson.Value) bool {
	payload := entry.Get("protoPayload")
	service := payload.Get("serviceName")
	return payload.IsMap() && (service.Absent() || service.Str() == "k8s.io")
}

func gkeEvent(entry rawjson.Value) (found event, isWhole bool) {
	payload := entry.Get("protoPayload")
	at := timeOf(entry.Get("timestamp"))
	method := payload.Get("methodName").Str()
	found = event{received: at, completed: at}
	if at.IsZero() || method == "" {
		return found, false
	}
	verb := method[strings.LastIndex(method, ".")+1:]
	isUnfinished := entry.Get("operation", "first").Text == "true" && entry.Get("operation", "last").Text != "true"
	isDryRun := !entry.Get("labels", "command.gke.io/dryRun").Absent()
	hasSucceeded := slices.Contains([]string{"", "0", "0.0"}, payload.Get("status", "code").Text)
	if !isWriteVerb(verb) || isUnfinished || isDryRun || !hasSucceeded {
		return found, true
	}
	identity := payload.Get("authenticationInfo")
	found.write = &write{
		actor:    impersonating(record.Actor{User: identity.Get("principalEmail").Str()}, identity.Get("authoritySelector").Str()),
		isCreate: verb == "create",
		isDelete: strings.HasPrefix(verb, "delete"),
		manager:  defaultManager(payload.Get("requestMetadata", "callerSuppliedUserAgent").Str()),
		lacksURI: true,
	}
	if verb != "patch" {
		found.write.operation = update
	}
	found.write.setGKEResource(payload.Get("resourceName").Str())
	return found, found.write.actor.User != "" && found.write.resource != ""
}

// setGKEResource takes GROUP/VERSION[/namespaces/NAMESPACE]/RESOURCE[/NAME[/SUBRESOURCE]], where the core group is "core".
func (w *write) setGKEResource(resourceName string) {
	parts := strings.Split(resourceName, "/")
	if len(parts) < 3 {
		return
	}
	if parts[0] != "core" {
		w.group = parts[0]
	}
	parts = parts[2:]
	if len(parts) > 2 && parts[0] == "namespaces" && parts[2] != "status" && parts[2] != "finalize" {
		w.namespace = parts[1]
		parts = parts[2:]
	}
	parts = append(parts, "", "")
	w.resource = parts[0]
	w.name = parts[1]
	w.subresource = parts[2]
}
