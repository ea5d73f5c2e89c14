package agent

import (
	"fmt"
	"os"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/tutti-mpi/tutti/mpi/bootstrap/machine"
)

// cores are those that a job has claimed on this host, one for each rank. A claim is a lock on the
// core's entry in /sys: all users see it, it ends with its process, and it leaves no file behind.
// A nil *cores binds nothing.
type cores struct {
	allowed []int
	threads [][]int // for each claimed core, its allowed CPUs
	locks   []*os.File
}

func claimCores(ranks int) (*cores, error) {
	c := &cores{allowed: machine.AllowedCPUs()}
	all := groupByCore(c.allowed)
	for _, core := range all {
		if len(c.threads) == ranks {
			break
		}
		lock, err := os.Open(cpuFolder(core.first))
		if err != nil {
			continue
		}
		if unix.Flock(int(lock.Fd()), unix.LOCK_EX|unix.LOCK_NB) != nil {
			_ = lock.Close()
			continue
		}
		c.threads, c.locks = append(c.threads, core.threads), append(c.locks, lock)
	}
	if len(c.threads) < ranks {
		c.release()
		return nil, fmt.Errorf("each needs a free core, and %d of the %d here are free", len(c.threads), len(all))
	}
	return c, nil
}

type core struct {
	first   int // its lowest CPU, whether allowed or not
	threads []int
}

func groupByCore(cpus []int) (all []core) {
	for _, cpu := range cpus {
		first := cpu
		if siblings, err := os.ReadFile(cpuFolder(cpu) + "/topology/thread_siblings_list"); err == nil {
			_, _ = fmt.Sscanf(string(siblings), "%d", &first) // otherwise it is a core of its own
		}
		if i := slices.IndexFunc(all, func(c core) bool { return c.first == first }); i >= 0 {
			all[i].threads = append(all[i].threads, cpu)
		} else {
			all = append(all, core{first, []int{cpu}})
		}
	}
	return all
}

func cpuFolder(cpu int) string { return fmt.Sprintf("/sys/devices/system/cpu/cpu%d", cpu) }

func (c *cores) cpus() []int { return slices.Concat(c.threads...) }

// pinThread binds the calling thread, and so the process that it starts next, to a rank's core.
func (c *cores) pinThread(local int) error {
	if c == nil {
		return nil
	}
	return setAffinity(c.threads[local])
}

func (c *cores) unpinThread() { _ = setAffinity(c.allowed) } // the thread only waits from now on

func setAffinity(cpus []int) error {
	var set unix.CPUSet
	for _, cpu := range cpus {
		set.Set(cpu)
	}
	return os.NewSyscallError("sched_setaffinity", unix.SchedSetaffinity(0, &set))
}

func (c *cores) release() {
	if c != nil {
		for _, lock := range c.locks {
			_ = lock.Close()
		}
	}
}
