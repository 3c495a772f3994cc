package report

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"io"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/fieldwatch/fieldwatch/analysis"
	"github.com/fieldwatch/fieldwatch/internal/ownership"
	"github.com/fieldwatch/fieldwatch/internal/rawjson"
	"github.com/fieldwatch/fieldwatch/internal/record"
)

// Kyma's lifecycle-manager has a detector of its own, which logs the
// managedFields of objects with unknown managers. Each becomes an inventory record.
const (
	detectorMessage  = `"Unknown managers detected"`
	maxDetectorBytes = 64 << 20
)

type detectorKeys struct {
	Payload []byte `json:"base64gzip"`
	// Namespace and Name are those of the Manifest being reconciled.
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
}

type detectorEntry struct {
	Name          string                      `json:"objectName"`
	Namespace     string                      `json:"objectNamespace"`
	Kind          string                      `json:"objectGvk"`
	ManagedFields []metav1.ManagedFieldsEntry `json:"managedFields"`
}

func (t *Tally) addDetectorLine(line []byte) error {
	// Kyma's loggers put all their keys under "context".
	var keys detectorKeys
	source := line
	whole, err := rawjson.Index(string(line))
	if err != nil {
		return err
	}
	if nested := whole.Get("context"); !nested.Get("base64gzip").Absent() {
		source = []byte(nested.Text)
	}
	if err := json.Unmarshal(source, &keys, lenient); err != nil {
		return err
	}
	unzipped, err := gzip.NewReader(bytes.NewReader(keys.Payload))
	if err != nil {
		return err
	}
	var entries []detectorEntry
	if err := json.UnmarshalRead(io.LimitReader(unzipped, maxDetectorBytes), &entries, lenient); err != nil {
		return err
	}

	at, manifest := detectorTime(whole), strings.Trim(keys.Namespace+"/"+keys.Name, "/")
	var lastErr error
	for _, entry := range entries {
		inventory, err := analysis.Inspect(entry.object(), t.known["kyma"])
		if err != nil {
			lastErr = err
			continue
		}
		rec := record.OfInventory(inventory)
		rec.Time, rec.Component = at, manifest
		// One lifecycle-manager serves many clusters, which only their Manifests tell apart.
		t.historyOf(rec, manifest).addInventory(rec)
	}
	t.input.Records++
	t.noteTime(at)
	t.input.LatestScan = later(t.input.LatestScan, at)
	return lastErr
}

func (e *detectorEntry) object() *ownership.Object {
	version, kind, _ := strings.Cut(e.Kind, ", Kind=")
	return ownership.FromMetadata(schema.FromAPIVersionAndKind(strings.TrimPrefix(version, "/"), kind),
		&metav1.ObjectMeta{Name: e.Name, Namespace: e.Namespace, Labels: map[string]string{"operator.kyma-project.io/managed-by": "kyma"}, ManagedFields: e.ManagedFields})
}

// detectorTime is zero for a line without a time.
func detectorTime(line rawjson.Value) time.Time {
	if seconds, _ := strconv.ParseFloat(line.Get("ts").Text, 64); seconds > 0 && seconds < 1e11 {
		return time.UnixMilli(int64(seconds * 1000)).UTC()
	}
	at, _ := time.Parse(time.RFC3339, cmp.Or(line.Get("date").Str(), line.Get("ts").Str(), line.Get("time").Str()))
	return at.UTC()
}
