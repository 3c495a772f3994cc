package audit

import (
	"context"
	"strings"

	"golang.org/x/exp/slog"

	"github.com/fieldwatch/fieldwatch/internal/printable"
)

// Line returns the record as one line of JSON, with its line break.
func (r *Record) Line() string {
	level := slog.LevelInfo
	if r.Level == levelWarn {
		level = slog.LevelWarn
	}
	entry := slog.NewRecord(r.Time.UTC(), level, r.Message, 0)
	entry.AddAttrs(r.attributes()...)

	var line strings.Builder
	_ = slog.NewJSONHandler(&line, nil).Handle(context.Background(), entry) // A Builder never fails.
	return printable.Lines(line.String())
}

type attributes []slog.Attr

func (r *Record) attributes() attributes {
	a := append(make(attributes, 0, 24), slog.Int("schema", r.Schema))
	a.text("event", string(r.Event))
	a.text("reason", string(r.Reason))
	a.text("cluster", clip(r.Cluster, maxNameBytes))
	a.text("scanID", r.ScanID)
	switch r.Event {
	case Heartbeat:
		a.text("instance", r.Instance)
		a = append(a, slog.Int("reviews", r.Reviews), slog.Int("errors", r.Errors), slog.Int("written", r.Written), slog.Int("dropped", r.Dropped))
	case ScanSummary:
		a.text("scope", r.Scope)
		list(&a, "policies", r.Policies)
		a = append(a, slog.Int("objects", r.Objects), slog.Int("managed", r.Managed), slog.Int("clean", r.Clean),
			slog.Int("unexpected", r.Unexpected), slog.Int("untracked", r.Untracked), slog.Int("unreadableCount", r.UnreadableCount))
		list(&a, "unreadable", r.Unreadable)
	case Inventory:
		a.object(r)
		a.text("status", string(r.Status))
		a.text("overlap", string(r.Overlap))
		a = append(a, slog.Bool("ownerPresent", r.OwnerPresent))
		a.flag("paused", r.Paused)
		a.count("fieldCount", r.FieldCount)
		list(&a, "managers", r.Managers)
	default:
		a.object(r)
		a.write(r)
	}
	return a
}

func (a *attributes) object(r *Record) {
	a.text("policy", r.Policy)
	a.text("component", r.Component)
	a.text("apiVersion", r.APIVersion)
	a.text("kind", r.Kind)
	a.text("namespace", r.Namespace)
	a.text("name", r.Name)
	a.text("uid", r.UID)
	a.text("resourceVersion", r.ResourceVersion)
}

func (a *attributes) write(r *Record) {
	a.text("operation", r.Operation)
	a.text("subresource", r.Subresource)
	a.text("propagationPolicy", r.PropagationPolicy)
	a.text("requestUID", r.RequestUID)
	a.text("user", r.User)
	list(a, "groups", r.Groups)
	a.text("manager", r.Manager)
	a.text("overlap", string(r.Overlap))
	a.flag("trackingReset", r.TrackingReset)
	a.flag("markerRemoved", r.MarkerRemoved)
	a.text("pausedBy", r.PausedBy)
	a.text("liftedBy", string(r.LiftedBy))
	a.count("count", r.Count)
	a.count("fieldCount", r.FieldCount)
	list(a, "fields", r.Fields)
}

// The following leave out a key that does not apply.

func (a *attributes) text(key, value string) {
	if value != "" {
		*a = append(*a, slog.String(key, value))
	}
}

func (a *attributes) flag(key string, value bool) {
	if value {
		*a = append(*a, slog.Bool(key, value))
	}
}

func (a *attributes) count(key string, value int) {
	if value != 0 {
		*a = append(*a, slog.Int(key, value))
	}
}

func list[T any](a *attributes, key string, values []T) {
	if len(values) > 0 {
		*a = append(*a, slog.Any(key, values))
	}
}
