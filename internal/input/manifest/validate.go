package manifest

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/fieldwatch/fieldwatch/internal/fields/rawjson"
)

// validate returns the first fault in what fieldwatch reads of an object.
func validate(object rawjson.Value) error {
	kind, metadata := object.Get("kind").Str(), object.Get("metadata")
	name := metadata.Get("name")
	switch {
	case !object.IsMap():
		return errors.New("is not a map, as a Kubernetes object is")
	case kind == "":
		return errors.New("has no kind")
	case (name.IsNil() || name.Text == `""`) && metadata.Get("generateName").Str() == "":
		return fmt.Errorf("the %.63s has no metadata.name", kind)
	}
	if err := metadataFault(metadata); err != nil {
		return fmt.Errorf("%.63s %.253s: metadata.%w", kind, strings.Trim(name.Text, `"`), err)
	}
	return nil
}

func metadataFault(metadata rawjson.Value) error {
	for key, value := range metadata.Members() {
		var err error
		switch key {
		case "name", "namespace", "uid", "resourceVersion":
			err = stringFault(key, value)
		case "labels", "annotations":
			err = stringMapFault(key, value)
		case "managedFields":
			err = timesFault(value)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func stringFault(path string, value rawjson.Value) error {
	if value.IsNil() || value.Text[0] == '"' {
		return nil
	}
	found := "a number"
	switch {
	case value.IsMap():
		found = "a map"
	case value.IsList():
		found = "a list"
	case value.Text == "true" || value.Text == "false":
		found = "a boolean"
	}
	return fmt.Errorf("%s is %s, and must be a string; put it in quotes", path, found)
}

func stringMapFault(path string, values rawjson.Value) error {
	if !values.IsMap() && !values.IsNil() {
		return fmt.Errorf("%s must be a map", path)
	}
	for key, value := range values.Members() {
		if err := stringFault("", value); err != nil {
			return fmt.Errorf("%s[%.320q]%w", path, key, err)
		}
	}
	return nil
}

func timesFault(entries rawjson.Value) error {
	i := 0
	for entry := range entries.Items() {
		at := entry.Get("time")
		if _, err := time.Parse(time.RFC3339, at.Str()); err != nil && !at.IsNil() {
			return fmt.Errorf("managedFields[%d].time is not a time such as 2026-01-02T15:04:05Z", i)
		}
		i++
	}
	return nil
}
