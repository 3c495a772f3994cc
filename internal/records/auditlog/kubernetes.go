package auditlog

import (
	"cmp"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"unicode"

	"github.com/fieldwatch/fieldwatch/internal/fields/rawjson"
	"github.com/fieldwatch/fieldwatch/internal/records/record"
)

// eventKeys are those of an audit.k8s.io Event that matter. Azure's tables have the same ones in another spelling.
type eventKeys struct {
	stage, verb, uri, userAgent, user, impersonated, object, status, received, completed rawjson.Value
}

func keysOf(object rawjson.Value) (keys eventKeys) {
	for key, value := range object.Members() {
		switch key {
		case "stage", "Stage":
			keys.stage = value
		case "verb", "Verb":
			keys.verb = value
		case "requestURI", "RequestUri":
			keys.uri = value
		case "userAgent", "UserAgent":
			keys.userAgent = value
		case "user", "User":
			keys.user = value
		case "impersonatedUser", "ImpersonatedUser":
			keys.impersonated = value
		case "objectRef", "ObjectRef":
			keys.object = value
		case "responseStatus", "ResponseStatus":
			keys.status = value
		case "requestReceivedTimestamp", "RequestReceivedTime":
			keys.received = value
		case "stageTimestamp", "StageReceivedTime":
			keys.completed = value
		}
	}
	return keys
}

// event is not whole if it lacks a key without which a write could be missed or miscounted.
func (k *eventKeys) event() (found event, isWhole bool) {
	received, completed := timeOf(k.received), timeOf(k.completed)
	found = event{received: cmp.Or(received, completed), completed: cmp.Or(completed, received)}
	verb, stage := k.verb.Str(), k.stage.Str()
	if found.received.IsZero() || verb == "" || stage == "" {
		return found, false
	}
	if !isWriteVerb(verb) || stage != "ResponseComplete" {
		return found, true
	}
	code, codeErr := strconv.ParseFloat(strings.Trim(mapIn(k.status).Get("code").Text, `"`), 64)
	_, rawQuery, _ := strings.Cut(k.uri.Str(), "?")
	query, _ := url.ParseQuery(rawQuery) // The API server passes over the same malformed parameters.
	if codeErr != nil || k.uri.Str() == "" {
		return found, false
	}
	if code < http.StatusOK || code >= http.StatusMultipleChoices || query.Has("dryRun") {
		return found, true
	}
	found.write = &write{
		actor:     k.actor(),
		isCreate:  code == http.StatusCreated,
		isDelete:  strings.HasPrefix(verb, "delete"),
		operation: operationOf(verb, query),
		manager:   query.Get("fieldManager"),
	}
	if found.write.manager == "" {
		found.write.manager = defaultManager(k.userAgent.Str())
	}
	found.write.setObject(mapIn(k.object))
	// A request that is about no resource, such as one to an extension's own path, writes no object.
	if k.object.IsNil() && !strings.HasPrefix(k.uri.Str(), "/api") {
		found.write = nil
		return found, true
	}
	return found, found.write.actor.User != "" && found.write.resource != ""
}

func (w *write) setObject(reference rawjson.Value) {
	for key, value := range reference.Members() {
		switch key {
		case "apiGroup":
			w.group = value.Str()
		case "resource":
			w.resource = value.Str()
		case "subresource":
			w.subresource = value.Str()
		case "namespace":
			w.namespace = value.Str()
		case "name":
			w.name = value.Str()
		case "uid":
			w.uid = value.Str()
		}
	}
}

// mapIn also opens a map that was put into a string, as Azure's command line does with a column.
func mapIn(value rawjson.Value) rawjson.Value {
	if value.IsMap() || value.Absent() {
		return value
	}
	inner, _ := rawjson.Index(value.Str()) // Anything else has no keys.
	return inner
}

func (k *eventKeys) actor() record.Actor {
	user := mapIn(k.user)
	actor := record.Actor{User: user.Get("username").Str()}
	// On EKS, all who assume one role can have one user name.
	for session := range user.Get("extra", "sessionName").Items() {
		actor.Session = session.Str()
	}
	return impersonating(actor, mapIn(k.impersonated).Get("username").Str())
}

// impersonating makes the user the one that admission sees, as in the webhook's records.
func impersonating(actor record.Actor, impersonated string) record.Actor {
	if impersonated != "" {
		actor.ImpersonatedBy = actor.User
		actor.User = impersonated
	}
	return actor
}

// operationOf does without the content type, which the log lacks. Only an apply takes force, and it needs a fieldManager.
func operationOf(verb string, query url.Values) operation {
	switch {
	case verb != "patch" || query.Get("fieldManager") == "":
		return update
	case query.Has("force"):
		return apply
	default:
		return applyOrUpdate
	}
}

// defaultManager is the name that the API server gives a request without a fieldManager.
func defaultManager(userAgent string) string {
	const maxBytes = 128
	product, _, _ := strings.Cut(userAgent, "/")
	var name strings.Builder
	for _, r := range product {
		if !unicode.IsPrint(r) {
			continue
		}
		if name.Len()+len(string(r)) > maxBytes {
			break
		}
		name.WriteRune(r)
	}
	return cmp.Or(name.String(), "unknown")
}
