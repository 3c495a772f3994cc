// Package audit names the type of webhook.Options.Log. A type's import path is
// part of a released signature, so this name has to stay where it is.
package audit

import "github.com/fieldwatch/fieldwatch/internal/recordlog"

// Log is where the webhook's records go.
type Log struct{ *recordlog.Log }
