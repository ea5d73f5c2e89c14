//go:build !linux

package machine

import (
	"context"
	"os"
	"runtime"
)

// AllowedCPUs lists every CPU.
func AllowedCPUs() []int {
	cpus := make([]int, runtime.NumCPU())
	for cpu := range cpus {
		cpus[cpu] = cpu
	}
	return cpus
}

// NewMemory returns nil: ranks share memory on Linux only.
func NewMemory() (*os.File, error) { return nil, nil }

// Unread returns false: only Slurm needs to know, and it runs on Linux.
func Unread(*os.File) bool { return false }

func (Meeting) hold(ctx context.Context, fence func(context.Context) error) (*os.File, int, error) {
	return nil, Usable(AllowedCPUs()), fence(ctx)
}
