package helm

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
)

// maxStreamBytes is far above what fits into a release.
const maxStreamBytes = 64 << 20

// streams are the files of values that can be read only once, such as pipes. Each call of Helm gets them anew, and none goes to disk.
type streams struct {
	stdin []byte
	piped [][]byte
	// paths are those by which the user named the piped ones.
	paths []string
}

// firstExtraFile is the descriptor after those of standard input, output and error.
const firstExtraFile = 3

func isStdin(path string) bool {
	return slices.Contains([]string{"-", "/dev/stdin", "/dev/fd/0", "/proc/self/fd/0"}, strings.TrimSpace(path))
}

// isPiped is also true of a descriptor that leads to a file, because Helm's own descriptors are others.
func isPiped(path string) bool {
	info, err := os.Stat(path)
	isDescriptor := strings.HasPrefix(path, "/dev/fd/") || strings.HasPrefix(path, "/proc/self/fd/")
	return err == nil && !isStdin(path) && !info.IsDir() && (isDescriptor || !info.Mode().IsRegular())
}

// ReadsStdin reports whether any values come from standard input.
func (a *Arguments) ReadsStdin() bool {
	return slices.ContainsFunc(a.valueFiles(), isStdin)
}

// valueFiles are the paths and URLs of --values and --set-file.
func (a *Arguments) valueFiles() []string {
	paths := a.Items("--values")
	for _, pair := range a.Items("--set-file") {
		_, path, _ := strings.Cut(pair, "=")
		paths = append(paths, path)
	}
	return paths
}

func (d DryRun) readStreams(ctx context.Context) (s streams, err error) {
	if d.Arguments.ReadsStdin() {
		if s.stdin, err = readAll(ctx, func() (io.ReadCloser, error) { return io.NopCloser(d.Stdin), nil }); err != nil {
			return s, fmt.Errorf("the values on standard input: %w", err)
		}
	}
	ctx, stop := context.WithTimeoutCause(ctx, d.Patience, fmt.Errorf("its writer has not finished within %s", d.Patience))
	defer stop()
	for _, path := range d.Arguments.valueFiles() {
		if !isPiped(path) || slices.Contains(s.paths, path) {
			continue
		}
		content, err := readAll(ctx, func() (io.ReadCloser, error) { return os.Open(path) })
		if err != nil {
			return s, fmt.Errorf("the values in %s: %w", path, err)
		}
		s.paths = append(s.paths, path)
		s.piped = append(s.piped, content)
	}
	return s, nil
}

// readAll gives up with its context, because even opening a named pipe waits for a writer.
func readAll(ctx context.Context, open func() (io.ReadCloser, error)) ([]byte, error) {
	var content []byte
	done := make(chan error, 1)
	go func() {
		source, err := open()
		if err == nil {
			defer source.Close()
			content, err = io.ReadAll(io.LimitReader(source, maxStreamBytes+1))
		}
		if len(content) > maxStreamBytes {
			err = errors.New("they are larger than the limit of 64 MiB")
		}
		done <- err
	}()
	select {
	case err := <-done:
		return content, err
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

// content returns that of a file of values on this machine. Helm has said what is wrong with one that cannot be read.
func (s streams) content(path string) []byte {
	if i := slices.Index(s.paths, path); i >= 0 {
		return s.piped[i]
	}
	if isStdin(path) {
		return s.stdin
	}
	content, _ := os.ReadFile(path)
	return content
}

// forHelm returns the arguments with each piped file under the name that it has in Helm's process.
func (s streams) forHelm(given *Arguments) *Arguments {
	options := slices.Clone(given.options)
	for i, o := range options {
		if o.name != "--values" && o.name != "--set-file" {
			continue
		}
		items := strings.Split(o.value, ",")
		for j, item := range items {
			path := item
			if o.name == "--set-file" {
				_, path, _ = strings.Cut(item, "=")
			}
			if number := slices.Index(s.paths, path); number >= 0 {
				items[j] = fmt.Sprint(strings.TrimSuffix(item, path), "/dev/fd/", firstExtraFile+number)
			}
		}
		options[i].value = strings.Join(items, ",")
	}
	return &Arguments{options: options}
}
