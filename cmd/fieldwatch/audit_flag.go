package main

import (
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"github.com/fieldwatch/fieldwatch/internal/records/auditlog"
)

// auditLogFlag is --audit-log.
type auditLogFlag struct {
	paths []string
}

func (f *auditLogFlag) addTo(command *cobra.Command) {
	command.Flags().StringArrayVar(&f.paths, "audit-log", nil,
		"name each manager's users from the audit events in this `file` or folder, or - for stdin (repeatable)")
}

func (f *auditLogFlag) isGiven() bool { return len(f.paths) > 0 }

// check takes the command's other inputs.
func (f *auditLogFlag) check(otherPaths ...string) error {
	if slices.Contains(f.paths, "-") && slices.Contains(otherPaths, "-") {
		return errors.New("standard input can be read only once; give the audit log or the objects as a file")
	}
	return nil
}

// auditFault is the error with which a command ends after it has given its answer without some users.
func auditFault(log *auditlog.Summary) error {
	switch {
	case log == nil:
		return nil
	case len(log.Unread) > 0:
		return incomplete(log.Result)
	case log.Events == 0 && log.Lost().Skipped > 0:
		return errors.New("every event of --audit-log is cut off, or lacks a key or a readable time")
	case log.Events == 0:
		return errors.New("--audit-log has no audit event")
	default:
		return nil
	}
}
