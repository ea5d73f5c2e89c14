package agent

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/tutti-mpi/tutti/launcher/internal/control"
	"github.com/tutti-mpi/tutti/mpi/bootstrap/machine"
	"github.com/tutti-mpi/tutti/mpi/bootstrap/pmi"
)

const (
	descriptorsPerRank = 3 // PMI, standard output and standard error
	spareDescriptors   = 24
)

// Where a rank finds what it inherits, after the three standard streams.
const (
	pmiDescriptor    = "3"
	memoryDescriptor = "4"
)

// startRanks forks from a thread that stays for the whole job: the kernel kills the ranks when
// their parent thread ends, and they take their CPU affinity from it.
func (a *agent) startRanks() {
	started := make(chan struct{})
	go func() {
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		s := spawner{agent: a}
		if err := s.spawnAll(); err != nil {
			a.report(control.Broken{Status: StartStatus(err), Cause: explainLimits(err)})
		}
		close(started)
		<-a.finished
		s.cores.release()
	}()
	<-started
}

// StartStatus is the exit status for a program that could not be started, as a shell chooses it.
func StartStatus(err error) int {
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return 127
	case errors.Is(err, fs.ErrPermission), errors.Is(err, syscall.ENOEXEC):
		return 126
	}
	return 1
}

func explainLimits(err error) string {
	switch {
	case errors.Is(err, syscall.EMFILE):
		return err.Error() + ": raise ulimit -n"
	case errors.Is(err, syscall.EAGAIN):
		return err.Error() + ": raise the limit on processes (ulimit -u, or the cgroup's pids.max)"
	case errors.Is(err, syscall.ENOEXEC):
		return err.Error() + ": it is built for another system, or is a script without a #! line"
	}
	return err.Error()
}

// A spawner holds what the ranks of a host are started with.
type spawner struct {
	*agent
	null, memory *os.File
	cores        *cores
	commands     []control.Command // with the whole environment and the real folder
}

func (s *spawner) spawnAll() (err error) {
	if err := checkDescriptorLimit(len(s.plan.Ranks), s.plan.BindCores); err != nil {
		return err
	}
	s.watchdog = startWatchdog()
	for _, command := range s.plan.Commands {
		if command, err = s.complete(command); err != nil {
			return err
		}
		s.commands = append(s.commands, command)
	}
	if s.null, err = os.Open(os.DevNull); err != nil {
		return err
	}
	defer s.null.Close()
	if len(s.plan.Ranks) > 1 && !s.plan.Job.Settings.TCPOnly {
		if s.memory, err = machine.NewMemory(); err != nil {
			return fmt.Errorf("cannot make shared memory (--transport tcp needs none): %w", err)
		}
		defer s.memory.Close()
	}
	job := s.plan.Job
	job.HostCPUs = machine.Usable(machine.AllowedCPUs())
	if s.plan.BindCores {
		if s.cores, err = claimCores(len(s.plan.Ranks)); err != nil {
			s.report(control.Notice{Text: "the ranks run unbound: " + err.Error()})
		} else {
			job.HostCPUs = machine.Usable(s.cores.cpus())
			defer s.cores.unpinThread()
		}
	}
	s.welcome = job.Welcome()
	for local, assignment := range s.plan.Ranks {
		if err := s.spawn(local, assignment); err != nil {
			return fmt.Errorf("cannot start %s as rank %d: %w", s.commands[assignment.Command].Args[0], assignment.Rank, err)
		}
	}
	return nil
}

// checkDescriptorLimit sees the hard limit, to which Go has raised the soft one.
func checkDescriptorLimit(ranks int, bound bool) error {
	needed := ranks*descriptorsPerRank + spareDescriptors
	if bound {
		needed += min(ranks, runtime.NumCPU())
	}
	var limit syscall.Rlimit
	if syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit) == nil && limit.Cur < uint64(needed) {
		return fmt.Errorf("%d ranks need %d open files, but the limit is %d: raise it with ulimit -n %d, or start fewer ranks there",
			ranks, needed, limit.Cur, needed)
	}
	return nil
}

func (s *spawner) complete(command control.Command) (control.Command, error) {
	if command.Dir != "" {
		if info, err := os.Stat(command.Dir); err != nil || !info.IsDir() {
			if !command.DirOptional {
				return command, fmt.Errorf("there is no folder %s to start the ranks in", command.Dir)
			}
			command.Dir, _ = os.UserHomeDir() // with no home, the agent's own folder
		}
	}
	env := slices.Concat(os.Environ(), command.Env)
	if command.Dir != "" {
		env = append(env, "PWD="+command.Dir)
	}
	command.Env = append(lastOfEach(env), s.watchdog.marker,
		pmi.EnvDescriptor+"="+pmiDescriptor,
		pmi.EnvSize+"="+strconv.Itoa(s.plan.Job.Size),
		pmi.EnvExtensions+"="+strconv.Itoa(pmi.Version),
		"MPI_LOCALNRANKS="+strconv.Itoa(len(s.plan.Ranks)))
	return command, nil
}

// lastOfEach keeps each variable's last value, and drops those that an outer launcher set.
func lastOfEach(env []string) (kept []string) {
	seen := map[string]bool{pmi.EnvExtensions: true, pmi.EnvMemory: true, "MPI_LOCALNRANKS": true, "MPI_LOCALRANKID": true}
	for _, entry := range slices.Backward(env) {
		if name, _, _ := strings.Cut(entry, "="); !seen[name] && !strings.HasPrefix(name, "PMI_") {
			seen[name], kept = true, append(kept, entry)
		}
	}
	slices.Reverse(kept)
	return kept
}

func (s *spawner) spawn(local int, assignment control.Assignment) error {
	ends, err := connect(assignment.Rank == 0 && s.plan.HasInput)
	defer ends.closeRankSide()
	if err == nil {
		err = s.cores.pinThread(local)
	}
	var pid int
	if err == nil {
		pid, err = s.fork(local, assignment, ends)
	}
	if err != nil {
		ends.closeAgentSide()
		return err
	}
	s.watchdog.track(pid)
	s.adopt(assignment, pid, ends)
	return nil
}

func (s *spawner) fork(local int, assignment control.Assignment, ends channels) (pid int, err error) {
	command := s.commands[assignment.Command]
	attributes := syscall.ProcAttr{
		Dir: command.Dir,
		Env: append(slices.Clip(command.Env), pmi.EnvRank+"="+strconv.Itoa(assignment.Rank), "MPI_LOCALRANKID="+strconv.Itoa(local)),
		Sys: ChildAttributes(),
	}
	for _, channel := range ends {
		if channel.rank == nil {
			channel.rank = s.null
		}
		attributes.Files = append(attributes.Files, channel.rank.Fd())
	}
	if s.memory != nil {
		attributes.Files = append(attributes.Files, s.memory.Fd())
		attributes.Env = append(attributes.Env, pmi.EnvMemory+"="+memoryDescriptor)
	}
	attributes.Sys.Setpgid = true
	return syscall.ForkExec(command.Path, command.Args, &attributes)
}
