// Package folder lists the files below a folder. Unlike filepath.WalkDir, it follows links to folders.
package folder

import (
	"errors"
	"os"
	"path/filepath"
)

// Listing is what a walk found.
type Listing struct {
	// Files are sorted, and have each file once, however many links lead to it.
	Files []string
	// Faults are the entries that could not be listed, such as a link that leads nowhere.
	Faults []Fault

	visited map[string]bool
}

// Fault is an entry, and why it was left out.
type Fault struct {
	Path string
	Err  error
}

var errIrregular = errors.New("it is neither a file nor a folder")

// List walks a folder, and keeps the files whose names are wanted.
func List(root string, isWanted func(name string) bool) Listing {
	listing := Listing{visited: map[string]bool{}}
	listing.add(root, isWanted)
	return listing
}

func (l *Listing) add(path string, isWanted func(string) bool) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
	case info.IsDir():
		err = l.addFolder(path, isWanted)
	case !isWanted(path):
	case !info.Mode().IsRegular():
		err = errIrregular
	case l.isNew(path):
		l.Files = append(l.Files, path)
	}
	if err != nil {
		l.Faults = append(l.Faults, Fault{Path: path, Err: err})
	}
}

func (l *Listing) addFolder(path string, isWanted func(string) bool) error {
	if !l.isNew(path) {
		return nil
	}
	entries, err := os.ReadDir(path)
	for _, entry := range entries {
		l.add(filepath.Join(path, entry.Name()), isWanted)
	}
	return err
}

// isNew also ends a loop of links.
func (l *Listing) isNew(path string) bool {
	absolute, _ := filepath.Abs(path)            // It fails only without a working directory.
	target, _ := filepath.EvalSymlinks(absolute) // Stat has just followed the same links.
	isNew := !l.visited[target]
	l.visited[target] = true
	return isNew
}
