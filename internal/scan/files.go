package scan

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/cli-runtime/pkg/resource"

	"github.com/fieldwatch/fieldwatch/internal/audit"
	"github.com/fieldwatch/fieldwatch/internal/ownership"
	"github.com/fieldwatch/fieldwatch/policies/cluster"
)

// maxFileBytes is a limit because a List is decoded whole, into many times its size.
const maxFileBytes = 256 << 20

var (
	errFileTooLarge = errors.New("larger than the limit of 256 MiB; save it in parts, or scan the cluster")
	errNoObjects    = errors.New("holds no Kubernetes objects")
	errRunTogether  = errors.New("has several of kubectl's outputs run together; put a line of --- between them")
	errUntracked    = errors.New("no object has managedFields; kubectl leaves them out unless it is given --show-managed-fields")
)

type fileScan struct {
	*scan
	objects []*ownership.Object
	kinds   map[schema.GroupVersionKind]kind
	// stored are the policies and bindings among the objects.
	stored []*unstructured.Unstructured
}

// Files scans what `kubectl get --show-managed-fields` saved. A path is a file, a folder, or "-" for stdin.
func Files(paths []string, stdin io.Reader, options Options) (*audit.Record, error) {
	s := fileScan{scan: newScan(options, "files "+strings.Join(paths, " ")), kinds: map[schema.GroupVersionKind]kind{}}
	for _, path := range paths {
		if path == "-" {
			s.note("standard input", s.read(stdin))
		} else {
			s.note(path, s.readPath(path))
		}
	}
	if len(s.objects) > 0 && !slices.ContainsFunc(s.objects, (*ownership.Object).Tracked) {
		return nil, errUntracked
	}
	s.bind(cluster.Decode(s.stored))
	s.scanChosen()
	return s.summary()
}

func (s *fileScan) note(source string, err error) {
	if err != nil {
		s.unreadable(source, err)
	}
}

func (s *fileScan) readPath(root string) error {
	if info, err := os.Stat(root); err != nil || !info.IsDir() {
		return s.readFile(root)
	}
	files := 0
	// The separator makes the walk follow a root that is a link.
	err := filepath.WalkDir(root+string(filepath.Separator), func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && slices.Contains(resource.FileExtensions, strings.ToLower(filepath.Ext(path))) {
			files++
			err = s.readFile(path)
		}
		s.note(path, err)
		return nil
	})
	if files == 0 {
		return errors.New("has no .yaml, .yml or .json files")
	}
	return err
}

func (s *fileScan) readFile(path string) error {
	s.Progress(path, len(s.objects))
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	if info, err := file.Stat(); err == nil && info.Size() > maxFileBytes {
		return errFileTooLarge
	}
	return s.read(file)
}

func (s *fileScan) read(source io.Reader) error {
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(source, unicode.BOMOverride(transform.Nop)), maxFileBytes+1))
	if err != nil {
		return err
	} else if len(text) > maxFileBytes {
		return errFileTooLarge
	}
	documents := 0
	err = resource.NewLocalBuilder().Unstructured().ContinueOnError().Stream(bytes.NewReader(text), "").Do().
		Visit(func(info *resource.Info, err error) error {
			if documents++; err != nil {
				return err
			}
			if meta.IsListType(info.Object) {
				return meta.EachListItem(info.Object, s.keep)
			}
			return s.keep(info.Object)
		})
	switch {
	case err != nil:
		return withoutContent(err)
	case documents == 0:
		return errNoObjects
	case bytes.Count(text, []byte("\nkind: ")) > documents:
		// The decoder keeps only the last of each key, and so only the last output.
		return errRunTogether
	}
	return nil
}

var errBadMetadata = errors.New("an object has no kind or name, or a malformed time or number in its metadata")

func (s *fileScan) keep(decoded runtime.Object) error {
	whole, ok := decoded.(*unstructured.Unstructured)
	var partial metav1.PartialObjectMetadata
	if !ok || runtime.DefaultUnstructuredConverter.FromUnstructured(whole.Object, &partial) != nil || partial.Kind == "" || partial.Name == "" {
		return errBadMetadata
	}
	version := partial.GroupVersionKind()
	object := ownership.FromMetadata(version, &partial.ObjectMeta)
	s.objects = append(s.objects, object)
	plural, _ := meta.UnsafeGuessKindToResource(version)
	s.kinds[version] = kind{APIResource: metav1.APIResource{
		Group: version.Group, Version: version.Version, Kind: version.Kind, Name: plural.Resource, Namespaced: object.Namespace != "",
	}}
	if object.GroupKind() == "Namespace" {
		s.namespaces[object.Name] = object.Labels
	} else if version.Group == "fieldwatch.dev" {
		s.stored = append(s.stored, whole)
	}
	return nil
}

var syntaxPlace = regexp.MustCompile(`yaml: (line \d+):|json: (offset \d+):`)

// withoutContent rewords the decoder's errors, which quote the document, and so perhaps a Secret.
func withoutContent(err error) error {
	if errors.Is(err, errBadMetadata) || strings.Contains(err.Error(), "'Kind' is missing") {
		return errBadMetadata
	}
	const advice = "not the YAML or JSON that kubectl get -o yaml|json saves"
	if place := syntaxPlace.FindStringSubmatch(err.Error()); place != nil {
		return fmt.Errorf("%s: syntax error at %s of a document", advice, place[1]+place[2])
	}
	return errors.New(advice)
}

func (s *fileScan) scanChosen() {
	byKind := map[string][]*ownership.Object{}
	for _, object := range s.objects {
		key := object.APIVersion + "/" + object.Kind
		byKind[key] = append(byKind[key], object)
	}
	kinds := slices.SortedFunc(maps.Values(s.kinds), compareKinds)
	for _, k := range s.choose(kinds, "in the files") {
		found := k.only == ""
		for _, object := range byKind[k.resource().GroupVersion().String()+"/"+k.Kind] {
			if (k.only == "" || k.only == object.Name) && (s.Namespace == "" || !k.Namespaced || s.Namespace == object.Namespace) &&
				s.Selector.Matches(labels.Set(object.Labels)) {
				found = true
				s.add(object)
			}
		}
		if !found {
			s.unreadable(k.String(), errNoSuchObject)
		}
	}
}
