package report

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"io"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/tidwall/gjson"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/fieldwatch/fieldwatch/internal/audit"
	"github.com/fieldwatch/fieldwatch/internal/ownership"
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
	if nested := gjson.GetBytes(line, "context"); nested.Get("base64gzip").Exists() {
		source = []byte(nested.Raw)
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

	at, manifest := detectorTime(line), strings.Trim(keys.Namespace+"/"+keys.Name, "/")
	var lastErr error
	for _, entry := range entries {
		record, err := audit.Inspect(entry.object(), t.known["kyma"])
		if err != nil {
			lastErr = err
			continue
		}
		record.Time, record.Component = at, manifest
		// One lifecycle-manager serves many clusters, which only their Manifests tell apart.
		t.historyOf(&record, manifest).addInventory(&record)
	}
	t.input.Records++
	t.noteTime(at)
	t.input.LatestScan = later(t.input.LatestScan, at)
	return lastErr
}

func (e *detectorEntry) object() *ownership.Object {
	version, kind, _ := strings.Cut(e.Kind, ", Kind=")
	return ownership.FromMetadata(schema.FromAPIVersionAndKind(strings.TrimPrefix(version, "/"), kind),
		&metav1.ObjectMeta{Name: e.Name, Namespace: e.Namespace, ManagedFields: e.ManagedFields})
}

// detectorTime is zero for a line without a time.
func detectorTime(line []byte) time.Time {
	keys := gjson.GetManyBytes(line, "date", "ts", "time")
	if seconds := keys[1].Num; seconds > 0 && seconds < 1e11 {
		return time.UnixMilli(int64(seconds * 1000)).UTC()
	}
	at, _ := time.Parse(time.RFC3339, cmp.Or(keys[0].Str, keys[1].Str, keys[2].Str))
	return at.UTC()
}
