package remote

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/tutti-mpi/tutti/launcher/placement"
)

// A Shell is a way to run sh on another host. All else travels over its standard input, so no
// text of the user's meets a login shell, whichever that is.
type Shell struct {
	Command []string // ssh if empty
	Slurm   bool     // srun, whatever Command says
}

func (s Shell) command(host placement.Host) *exec.Cmd {
	if s.Slurm {
		return srun(host)
	}
	words := slices.Clone(s.Command)
	if len(words) == 0 {
		words = []string{"ssh"}
	}
	if host.User != "" {
		words = append(words, "-l", host.User)
	}
	if host.Port != 0 {
		words = append(words, "-p", strconv.Itoa(host.Port))
	}
	if s.isSSH() { // ssh keeps an option's first value, so the user's own come before these
		words = append(words, "-T", "-x", "-o", "BatchMode=yes", "-o", "ConnectTimeout=5", "-o", "ClearAllForwardings=yes", "--")
	}
	return exec.Command(words[0], append(words[1:], host.Name, "sh")...)
}

func (s Shell) isSSH() bool {
	return !s.Slurm && (len(s.Command) == 0 || filepath.Base(s.Command[0]) == "ssh")
}

// advice says how to try the shell by hand.
func (s Shell) advice(host placement.Host) string {
	words := slices.Clone(s.Command)
	switch {
	case s.Slurm:
		words = []string{"srun -N1 -n1 -w"}
	case len(words) == 0:
		words = []string{"ssh"}
	}
	if host.Port != 0 {
		words = append(words, "-p", strconv.Itoa(host.Port))
	}
	return "check that `" + strings.Join(words, " ") + " " + strings.TrimPrefix(host.User+"@"+host.Name, "@") + " true` works with no prompt"
}

// srun makes a step of one task that has all of the job's CPUs on its host.
func srun(host placement.Host) *exec.Cmd {
	command := exec.Command("srun", "--nodes=1", "--ntasks=1", "--nodelist="+host.Name, "--overlap", "--whole", "--cpu-bind=none",
		"--mpi=none", "--unbuffered", "--quiet", "--job-name=gorun", "--chdir=/", "sh")
	command.Env = slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains(stepShapers, name)
	})
	return command
}

// stepShapers are the variables with which srun would shape that step after the allocation's
// tasks, or meddle with its streams.
var stepShapers = []string{
	"SLURM_NTASKS_PER_NODE", "SLURM_TRES_PER_TASK", "SRUN_CPUS_PER_TASK", "SLURM_DISTRIBUTION",
	"SLURM_LABELIO", "SLURM_STDINMODE", "SLURM_STDOUTMODE",
}
