package helm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/fieldwatch/fieldwatch/internal/cluster"
	"github.com/fieldwatch/fieldwatch/internal/fields/rawjson"
	"github.com/fieldwatch/fieldwatch/internal/input/manifest"
	"github.com/fieldwatch/fieldwatch/internal/printable"
	"github.com/fieldwatch/fieldwatch/internal/reason"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/apply"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/owner"
)

// splitByFolder goes by the comment with which Helm starts each file.
func splitByFolder(manifests string) (ofCRDsFolders, others []string) {
	files := sourceLine.Split(manifests, -1)[1:]
	for i, source := range sourceLine.FindAllStringSubmatch(manifests, -1) {
		if crdsFolder.MatchString(source[1]) {
			ofCRDsFolders = append(ofCRDsFolders, source[0]+files[i])
		} else {
			others = append(others, source[0]+files[i])
		}
	}
	return ofCRDsFolders, others
}

func withoutFolderCRDs(manifests string) string {
	_, others := splitByFolder(manifests)
	return strings.Join(others, "")
}

// folderCRDsIn returns an error for a file that Helm could not read either.
func folderCRDsIn(manifests string) (crds []*unstructured.Unstructured, err error) {
	files, _ := splitByFolder(manifests)
	for _, file := range files {
		fault := manifest.Read(strings.NewReader(file), func(json rawjson.Value) {
			if crd, isManifest := owner.Decode(json.Text); isManifest {
				crds = append(crds, crd)
			}
		})
		if fault != nil && !errors.Is(fault, manifest.ErrNoObjects) {
			err = cmp.Or(err, fmt.Errorf("%s: %w", sourceLine.FindStringSubmatch(file)[1], fault))
		}
	}
	return crds, err
}

// kindsOf returns those that some CRDs serve.
func kindsOf(crds []*unstructured.Unstructured) (kinds []schema.GroupVersionKind) {
	for _, crd := range crds {
		spec := apply.Typed[apiextensionsv1.CustomResourceDefinition](crd).Spec
		for _, version := range spec.Versions {
			if version.Served {
				kinds = append(kinds, schema.GroupVersionKind{Group: spec.Group, Version: version.Name, Kind: spec.Names.Kind})
			}
		}
	}
	return kinds
}

// withoutFolderCRDs takes them out of the reading, since they are no part of the release. One that has been so far is dropped.
func (u upgrade) withoutFolderCRDs(reading owner.Reading) owner.Reading {
	isOfFolder := func(key cluster.Key) bool {
		isIt := func(crd *unstructured.Unstructured) bool { return cluster.KeyOf(crd) == key }
		return u.rendering.hasFolderCRDs && slices.ContainsFunc(u.rendering.folderCRDs, isIt)
	}
	for _, present := range reading.Present {
		if isOfFolder(present.Key) && u.release.Manifests.Has(present.Key) {
			dropped := *present
			dropped.Given = nil
			reading.Dropped = append(slices.Clip(reading.Dropped), &dropped)
		}
	}
	reading.Missing = slices.DeleteFunc(slices.Clone(reading.Missing), func(m owner.Missing) bool { return isOfFolder(m.Key) })
	reading.Present = slices.DeleteFunc(slices.Clone(reading.Present), func(p *owner.Present) bool { return isOfFolder(p.Key) })
	return reading
}

// crdSteps are those with which an install starts.
func (u upgrade) crdSteps(ctx context.Context, reading owner.Reading) []owner.Step {
	if u.program.Flags.SkipsCRDs {
		return nil
	}
	for _, kind := range kindsOf(u.rendering.folderCRDs) {
		u.made[cluster.Key{GroupKind: kind.GroupKind()}] = true
	}
	return slices.Concat(cluster.Concurrently(u.rendering.folderCRDs, func(crd *unstructured.Unstructured) []owner.Step {
		return u.ensure(ctx, reading, crd)
	})...)
}

const maxNamed = 5

// noteOfCRDs names those that an upgrade leaves as they are, though the chart has others. It passes over one that cannot be read.
func (u upgrade) noteOfCRDs(ctx context.Context) []reason.Reason {
	names := slices.Concat(cluster.Concurrently(u.rendering.folderCRDs, func(crd *unstructured.Unstructured) []string {
		live, err := u.cluster.Get(ctx, cluster.KeyOf(crd), crd.GetAPIVersion())
		if _, differs := apply.Redefines(crd, live); differs && (err == nil || cluster.IsAbsent(err)) {
			return []string{crd.GetName()}
		}
		return nil
	})...)
	if len(names) == 0 {
		return nil
	}
	return []reason.Reason{{Code: reason.CRDsDiffer, About: printable.FirstOf(names, maxNamed)}}
}
