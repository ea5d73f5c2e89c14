// Probe is a rank that does what a test tells it to, on package bootstrap alone.
//
// Each argument is a step, "[RANK:]VERB[=VALUE]", for one rank or for all. After the last step a
// rank that has joined passes a fence and leaves.
package main

import (
	"context"
	"fmt"
	"os"
	"runtime"
	"strconv"
	"strings"

	"github.com/tutti-mpi/tutti/mpi/bootstrap"
)

type probe struct {
	ctx context.Context
	bootstrap.Session
	bootstrap.Membership
	observer *observer
	profile  *bootstrap.Profile
}

// The main thread takes a signal that the process sends itself, so no step follows a stop.
func init() { runtime.LockOSThread() }

func main() {
	p := &probe{ctx: context.Background(), observer: &observer{deaths: make(chan string, 1024)}}
	p.Rank, _ = strconv.Atoi(os.Getenv("PMI_RANK"))
	for _, step := range os.Args[1:] {
		step, value, _ := strings.Cut(step, "=")
		who, verb, isForOne := strings.Cut(step, ":")
		if !isForOne {
			verb = who
		}
		if !isForOne || who == strconv.Itoa(p.Rank) {
			p.do(verb, value)
		}
	}
	if p.Session != nil {
		check(p.Fence(p.ctx))
		check(p.Leave(p.ctx, p.profile))
	}
}

func check(err error) {
	if err != nil {
		fmt.Fprintln(os.Stderr, "probe:", err)
		os.Exit(9)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func number(text string) int { return must(strconv.Atoi(text)) }
