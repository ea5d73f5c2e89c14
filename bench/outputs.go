package main

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/schollz/progressbar/v3"
	"github.com/spf13/pflag"

	"github.com/tutti-mpi/tutti/bench/internal/report"
)

// A document is a command's result. It is also its own JSON.
type document interface {
	Page() report.Page
	Records() [][]string
}

// standardOutput is the name of a file that takes the table's place.
const standardOutput = "-"

// outputs say where a document goes.
type outputs struct {
	json, csv, html string
	quiet           bool
	inputs          []string // files that must not be overwritten
}

func (o *outputs) addFlags(flags *pflag.FlagSet) {
	flags.StringVar(&o.json, "json", "", "save the results as JSON in `FILE`; - prints them in place of the table")
	flags.StringVar(&o.csv, "csv", "", "save them as CSV in `FILE`, or -")
	flags.StringVar(&o.html, "html", "", "save a report with plots in `FILE`, or -")
	flags.BoolVarP(&o.quiet, "quiet", "q", false, "show no progress bar")
}

func (o *outputs) paths() []string { return []string{o.json, o.csv, o.html} }

// check finds what would go wrong with the files before a run is spent on them, and changes none.
func (o *outputs) check() error {
	taken := slices.Clone(o.inputs)
	for _, path := range o.paths() {
		if path == "" {
			continue
		}
		if slices.ContainsFunc(taken, func(other string) bool { return sameFile(path, other) }) {
			return fmt.Errorf("%s is named twice, so one use would spoil the other: give each a file of its own", path)
		}
		taken = append(taken, path)
		if err := writable(path); err != nil {
			return fmt.Errorf("the results could not be saved: %w", err)
		}
	}
	return nil
}

func sameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return filepath.Clean(a) == filepath.Clean(b) || errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

func writable(path string) error {
	if path == standardOutput {
		return nil
	}
	_, absent := os.Lstat(path)
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE, 0o666)
	if err != nil {
		return err
	}
	if absent != nil {
		err = os.Remove(path)
	}
	return errors.Join(err, file.Close())
}

// write goes on after a failure, so that one full disk does not lose the run.
func (o *outputs) write(d document) (err error) {
	page := d.Page()
	if !slices.Contains(o.paths(), standardOutput) {
		err = page.WriteText(os.Stdout)
	}
	return errors.Join(err,
		save(o.json, func(w io.Writer) error {
			encoder := json.NewEncoder(w)
			encoder.SetIndent("", "  ")
			return encoder.Encode(d)
		}),
		save(o.csv, func(w io.Writer) error { return csv.NewWriter(w).WriteAll(d.Records()) }),
		save(o.html, page.WriteHTML))
}

func save(path string, write func(io.Writer) error) error {
	switch path {
	case "":
		return nil
	case standardOutput:
		return write(os.Stdout)
	}
	var content bytes.Buffer
	if err := write(&content); err != nil {
		return fmt.Errorf("making %s: %w", path, err)
	}
	return os.WriteFile(path, content.Bytes(), 0o666)
}

// A progress is a bar on the terminal. It is drawn only between timings.
type progress struct {
	bar      *progressbar.ProgressBar
	terminal *os.File
}

// newProgress writes to the terminal itself, if there is one: a rank's own streams are pipes to gorun,
// and may end in a log.
func (o *outputs) newProgress(rank, steps int) progress {
	if rank != 0 || o.quiet || steps == 0 {
		return progress{}
	}
	terminal, err := os.OpenFile("/dev/tty", os.O_WRONLY, 0)
	if err != nil {
		return progress{}
	}
	return progress{terminal: terminal, bar: progressbar.NewOptions(steps, progressbar.OptionSetWriter(terminal),
		progressbar.OptionSetWidth(20), progressbar.OptionSetPredictTime(false), progressbar.OptionShowDescriptionAtLineEnd())}
}

// show says how many steps are done, and what is next.
func (p progress) show(done int, next string) {
	if p.bar != nil {
		p.bar.Describe(next)
		_ = p.bar.Set(done)
	}
}

func (p progress) close() {
	if p.bar != nil {
		fmt.Fprint(p.terminal, "\r\x1b[K")
		_ = p.terminal.Close()
	}
}
