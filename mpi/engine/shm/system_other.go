//go:build !linux

package shm

import (
	"errors"
	"os"
	"runtime"
)

// JoinFile fails: only Linux has the nameless file.
func JoinFile(*os.File, Config) (*Host, error) { return nil, errors.ErrUnsupported }

// Yield lets other work have this CPU.
func Yield() { runtime.Gosched() }

func copyAcross(int, []byte, uintptr, Direction) (int, error) { return 0, errors.ErrUnsupported }

func collapse(uintptr) bool { return false }
