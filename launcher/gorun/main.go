// Gorun starts a program as the ranks of one job, on this host or on several.
//
//	gorun -n 8 ./apps/identify
//	gorun -n 8 --host a:4,b:4 ./apps/identify
//
// See docs/gorun.md, or gorun --help.
package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"github.com/tutti-mpi/tutti/launcher"
)

// usageStatus is the exit status for a wrong command line.
const usageStatus = 2

func main() {
	if len(os.Args) == 2 && os.Args[1] == launcher.AgentFlag {
		if err := launcher.ServeAgent(); err != nil {
			complain(err)
			os.Exit(1)
		}
		return
	}
	os.Exit(run(os.Args[1:]))
}

func run(args []string) (status int) {
	line, err := parseCommandLine(args)
	switch {
	case err != nil:
		fmt.Fprintf(os.Stderr, "gorun: %v\n", err)
		return usageStatus
	case line.help:
		fmt.Print(usage())
		return 0
	case line.version:
		fmt.Println("gorun", version())
		return 0
	}
	err = launch(line)
	if failure, isFailure := errors.AsType[*launcher.Failure](err); err != nil && (!isFailure || !failure.Quiet) {
		complain(err)
	}
	return launcher.Status(err)
}

func launch(line commandLine) error {
	config := line.config
	attachToTerminal(&config)
	config.Agent, _ = os.Executable() // without it, an agent is built from source
	if line.traceFile == "" {
		return launcher.Run(context.Background(), config)
	}
	// A file that cannot be written is refused at once, but keeps its content until there is a trace.
	trace, err := os.OpenFile(line.traceFile, os.O_WRONLY|os.O_CREATE, 0o666)
	if err != nil {
		return &launcher.Failure{Rank: launcher.NoRank, Status: 1, Cause: "--trace: " + err.Error()}
	}
	config.Trace = trace
	err = launcher.Run(context.Background(), config)
	if written, _ := trace.Seek(0, io.SeekCurrent); written > 0 {
		err = cmp.Or(err, trace.Truncate(written))
	}
	return cmp.Or(err, trace.Close())
}

// complain gives signals their usual effect back first, since standard error may be a full pipe.
func complain(err error) {
	signal.Reset(syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP)
	fmt.Fprintf(os.Stderr, "gorun: %v\n", err)
}

func version() string {
	if info, known := debug.ReadBuildInfo(); known {
		return info.Main.Version
	}
	return "(unknown)"
}
