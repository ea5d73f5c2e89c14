package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/tutti-mpi/tutti/apps/identify/optical"
	"github.com/tutti-mpi/tutti/apps/identify/ridges"
	"github.com/tutti-mpi/tutti/apps/identify/scan"
	"github.com/tutti-mpi/tutti/apps/identify/search"
)

type searchFlags struct {
	search.Options
	gallery string
	dpi     int
	json    bool
}

func (a *app) searchCommand() *cobra.Command {
	var f searchFlags
	command := &cobra.Command{
		Use:   "search --gallery FOLDER [flags] PROBE...",
		Short: "Look for each probe among the prints in a folder",
		Long: "Look for each probe among the prints in a folder. Images may be " + scan.Formats + ".\n" +
			"The exit status is 0 with or without a match, and 1 if an image could not be used.",
		Args: func(command *cobra.Command, probes []string) error {
			return f.check(probes, command.Flags().Changed("dpi"))
		},
		RunE: working(func(ctx context.Context, probes []string) error { return a.search(ctx, f, probes) }),
	}
	flags := command.Flags()
	flags.StringVar(&f.gallery, "gallery", "", "the `FOLDER` of known prints, one to a file")
	flags.IntVar(&f.dpi, "dpi", 0, "the images have `N` dots per inch (default: found from each image)")
	flags.IntVar(&f.Top, "top", 5, "list the best `K` candidates; 0 lists every print that was scored")
	flags.BoolVar(&f.Exhaustive, "exhaustive", false, "send every print through the optical processor, not just a shortlist")
	flags.BoolVar(&f.json, "json", false, "write one line of JSON for each probe")
	return command
}

func (f *searchFlags) check(probes []string, hasDPI bool) error {
	switch {
	case f.gallery == "":
		return errors.New("search needs --gallery FOLDER, the prints to search among")
	case len(probes) == 0:
		return errors.New("search needs at least one probe, the image of a print to look for")
	case f.Top < 0:
		return fmt.Errorf("--top is %d; give a number of candidates, or 0 for all", f.Top)
	case hasDPI && (f.dpi < ridges.MinDPI || f.dpi > ridges.MaxDPI):
		return fmt.Errorf("--dpi is %d; give the scanner's resolution, from %d to %d", f.dpi, ridges.MinDPI, ridges.MaxDPI)
	}
	return nil
}

func (a *app) search(ctx context.Context, f searchFlags, probes []string) error {
	engine := search.New(a.world, new(optical.Simulator), imageExtractor(f.dpi))
	err := engine.Enroll(ctx, a.folderInputs(f.gallery), func(input search.Input) {
		a.complain(statusBadInput, "%s is left out of the gallery: %s", printable(input.Origin), input.Problem)
	})
	if err != nil {
		return err
	}
	if engine.Size() == 0 {
		a.complain(statusBadInput, "nothing was searched: the gallery %s has no usable print", printable(f.gallery))
		return nil
	}
	return engine.Search(ctx, fileInputs(probes), f.Options, func(answer search.Answer) error {
		if answer.Probe.Problem != "" {
			a.complain(statusBadInput, "cannot search for %s: %s", printable(answer.Probe.Origin), answer.Probe.Problem)
		}
		if f.json {
			return writeJSON(a.stdout, answer)
		}
		return writeTable(a.stdout, answer)
	})
}
