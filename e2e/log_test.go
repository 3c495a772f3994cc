package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fieldwatch/fieldwatch/analysis"
	"github.com/fieldwatch/fieldwatch/internal/records/record"
	"github.com/fieldwatch/fieldwatch/internal/testing/testcluster"
)

// log follows the records of a server that folds nothing.
type log struct {
	*testcluster.Server
	read int
}

func serve(t *testing.T, args ...string) *log {
	return serveWithoutUsers(t, append([]string{"--owner-user=" + testcluster.OwnerUser}, args...)...)
}

func serveWithoutUsers(t *testing.T, args ...string) *log {
	server, err := cluster.Serve(append([]string{"--repeat-window=0"}, args...)...)
	require.NoError(t, err)
	t.Cleanup(func() {
		kubectl(t, cluster.Admin, "delete validatingwebhookconfiguration fieldwatch")
		assert.NoError(t, server.Stop())
		assert.NotContains(t, server.Stderr.String(), "Could not judge")
	})
	return &log{Server: server}
}

// next returns the records of all writes that have been answered since the last call.
func (l *log) next(t *testing.T) []record.Record {
	t.Helper()
	counted, err := l.RecordsCounted()
	require.NoError(t, err)
	var records []record.Record
	eventually(t, "the records are written", func() bool {
		records, err = testcluster.Records(l.Stdout.String())
		require.NoError(t, err)
		return len(records) >= counted
	})
	defer func() { l.read = len(records) }()
	return records[l.read:]
}

// expect checks the gist of the next records, and returns them.
func (l *log) expect(t *testing.T, want ...string) []record.Record {
	t.Helper()
	records := l.next(t)
	var got []string
	for _, rec := range records {
		got = append(got, gist(rec))
	}
	require.Equal(t, want, got)
	return records
}

// gist is a record in one line: the verdict, who, the overlap, flags, and each field.
func gist(r record.Record) string {
	user := strings.NewReplacer(testcluster.OwnerUser, "klm", testcluster.DevUser, "dev").Replace(r.User)
	words := []string{
		string(r.Event),
		string(r.Reason),
		user + "/" + r.Manager,
		string(r.Overlap),
		r.Subresource,
		r.PropagationPolicy,
		r.PausedBy,
		string(r.LiftedBy),
	}
	if r.Operation != analysis.Update {
		words = append(words, string(r.Operation))
	}
	if r.TrackingReset {
		words = append(words, "trackingReset")
	}
	if r.MarkerRemoved {
		words = append(words, "markerRemoved")
	}
	for _, field := range r.Fields {
		words = append(words, fmt.Sprint("| ", field.Change, " ", field.Path))
	}
	return strings.Join(slices.DeleteFunc(words, func(word string) bool { return word == "" }), " ")
}

// unexpected starts the gist of the most common record.
const unexpected = "unexpected-write unknown-manager dev/"
