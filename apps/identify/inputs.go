package main

import (
	"errors"
	"fmt"
	"iter"
	"os"
	"path/filepath"
	"strings"

	"github.com/tutti-mpi/tutti/apps/identify/matcher"
	"github.com/tutti-mpi/tutti/apps/identify/ridges"
	"github.com/tutti-mpi/tutti/apps/identify/scan"
	"github.com/tutti-mpi/tutti/apps/identify/search"
)

// imageExtractor makes templates from image files. A dpi of 0 means that the user gave none.
func imageExtractor(dpi int) search.Extractor {
	return func(data []byte) (*matcher.Template, error) {
		scanned, err := scan.Decode(data)
		if err != nil {
			return nil, err
		}
		resolution, err := ridges.Resolution(scanned.Gray, dpi, scanned.DPI)
		if errors.Is(err, ridges.ErrResolution) {
			return nil, fmt.Errorf("%w; give the scanner's resolution with --dpi", err)
		} else if err != nil {
			return nil, err
		}
		found, err := ridges.Extract(scanned.Gray, resolution)
		if err != nil {
			return nil, err
		}
		return matcher.NewTemplate(found), nil
	}
}

// fileInputs reads each file when its turn comes, which is only ever on the root.
func fileInputs(paths []string) iter.Seq[search.Input] {
	return func(yield func(search.Input) bool) {
		for _, path := range paths {
			if !yield(readInput(path)) {
				return
			}
		}
	}
}

func readInput(path string) search.Input {
	data, err := scan.ReadFile(path)
	if err != nil {
		return search.Input{Origin: path, Problem: err.Error()}
	}
	return search.Input{Origin: path, Data: data}
}

// folderInputs is fileInputs for the images in a folder, in the order of their names.
func (a *app) folderInputs(folder string) iter.Seq[search.Input] {
	return func(yield func(search.Input) bool) {
		names := a.listImages(folder)
		sharing := make(map[string]int)
		for _, name := range names {
			sharing[stem(name)]++
		}
		for _, name := range names {
			input := readInput(filepath.Join(folder, name))
			// An id must name one print, so a.png and a.tif keep their extensions.
			if input.ID = name; sharing[stem(name)] == 1 {
				input.ID = stem(name)
			}
			if !yield(input) {
				return
			}
		}
	}
}

// listImages leaves out hidden files, folders, and files that are images neither by name nor by content.
func (a *app) listImages(folder string) (names []string) {
	entries, err := os.ReadDir(folder)
	if err != nil {
		a.complain(statusBadInput, "cannot list the gallery: %v", err)
		return nil
	}
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), ".") {
			continue
		}
		path := filepath.Join(folder, entry.Name())
		if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
			a.complain(0, "skipping %s: only the files directly in the gallery are read", printable(path))
			continue
		}
		if !scan.HasImageName(path) && !scan.IsImage(readInput(path).Data) {
			a.complain(0, "skipping %s: it is not an image", printable(path))
			continue
		}
		names = append(names, entry.Name())
	}
	return names
}

func stem(name string) string { return strings.TrimSuffix(name, filepath.Ext(name)) }
