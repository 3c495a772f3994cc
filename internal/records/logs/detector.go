package logs

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"io"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/fieldwatch/fieldwatch/analysis"
	"github.com/fieldwatch/fieldwatch/internal/fields/ownership"
	"github.com/fieldwatch/fieldwatch/internal/fields/rawjson"
	"github.com/fieldwatch/fieldwatch/internal/records/record"
	"github.com/fieldwatch/fieldwatch/policies"
)

// Kyma's lifecycle-manager has a detector of its own, which logs the
// managedFields of objects with unknown managers. Each becomes an inventory record.
const (
	detectorMessage  = "Unknown managers detected"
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

var (
	kyma    = sync.OnceValues(func() ([]*policies.FieldPolicy, error) { return policies.Load("kyma") })
	lenient = json.JoinOptions(jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
)

// decodeDetector returns what it can of a line, and the last fault.
func decodeDetector(text []byte) (entries []FoundRecord, err error) {
	line, err := rawjson.Index(string(text))
	if err != nil {
		return nil, err
	}
	// Kyma's loggers put all their keys under "context".
	source := line
	if !line.Get("context", "base64gzip").Absent() {
		source = line.Get("context")
	}
	var keys detectorKeys
	objects, unpackErr := keys.unpack(source.Text)
	preset, presetErr := kyma()
	if err := cmp.Or(unpackErr, presetErr); err != nil {
		return nil, err
	}
	manifest := strings.Trim(keys.Namespace+"/"+keys.Name, "/")
	for _, object := range objects {
		inventory, inspectErr := analysis.Inspect(object.object(), preset[0])
		if inventory == nil {
			err = inspectErr
			continue
		}
		r := record.OfInventory(inventory)
		r.Time, r.Component = detectorTime(line), manifest
		entries = append(entries, FoundRecord{Record: r, Manifest: cmp.Or(manifest, "unknown")})
	}
	return entries, err
}

func (k *detectorKeys) unpack(text string) (objects []detectorEntry, err error) {
	if err := json.Unmarshal([]byte(text), k, lenient); err != nil {
		return nil, err
	}
	unzipped, err := gzip.NewReader(bytes.NewReader(k.Payload))
	if err != nil {
		return nil, err
	}
	err = json.UnmarshalRead(io.LimitReader(unzipped, maxDetectorBytes), &objects, lenient)
	return objects, err
}

// object has the marker, which the detector leaves out: it looks only at managed objects.
func (e *detectorEntry) object() *ownership.Object {
	version, kind, _ := strings.Cut(e.Kind, ", Kind=")
	return ownership.FromMetadata(schema.FromAPIVersionAndKind(strings.TrimPrefix(version, "/"), kind),
		&metav1.ObjectMeta{
			Name:          e.Name,
			Namespace:     e.Namespace,
			Labels:        map[string]string{"operator.kyma-project.io/managed-by": "kyma"},
			ManagedFields: e.ManagedFields,
		})
}

// detectorTime is zero for a line without a time.
func detectorTime(line rawjson.Value) time.Time {
	if seconds, _ := strconv.ParseFloat(line.Get("ts").Text, 64); seconds > 0 && seconds < 1e11 {
		return time.UnixMilli(int64(seconds * 1000)).UTC()
	}
	at, _ := time.Parse(time.RFC3339, cmp.Or(line.Get("date").Str(), line.Get("ts").Str(), line.Get("time").Str()))
	return at.UTC()
}
