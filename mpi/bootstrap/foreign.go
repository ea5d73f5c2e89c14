package bootstrap

import (
	"fmt"
	"os"
	"strings"

	"github.com/tutti-mpi/tutti/mpi/bootstrap/pmi"
)

// envInsideRank holds the traces of launchers that a rank had in its environment. A child that
// finds the same traces was started by that rank, and not by a launcher.
const envInsideRank = "TUTTI_INSIDE_RANK"

const useGorun = "start it with gorun, srun --mpi=pmi2 or MPICH's mpiexec"

// A foreignLauncher is known by a variable that it sets.
type foreignLauncher struct {
	variable     string
	holdsSize    bool
	name, advice string
}

// foreignLaunchers lists first those that tell the job's size, since a job of one needs no launcher.
var foreignLaunchers = [...]foreignLauncher{
	{"OMPI_COMM_WORLD_SIZE", true, "Open MPI's mpirun", useGorun},
	{"MV2_COMM_WORLD_SIZE", true, "MVAPICH's mpirun_rsh", useGorun},
	{"JSM_NAMESPACE_SIZE", true, "jsrun", useGorun},
	{pmi.EnvSize, true, "a launcher that gave it no " + pmi.EnvDescriptor, useGorun},
	{"PMI_PORT", false, "mpiexec -pmi-port", "leave out -pmi-port"},
	{"SLURM_STEP_NUM_TASKS", true, "srun without PMI-1", "add --mpi=pmi2 to srun, or start it with gorun inside the allocation"},
	{"PMIX_RANK", false, "a PMIx launcher", useGorun},
	{"PALS_RANKID", false, "HPE's PALS", useGorun},
	{"ALPS_APP_PE", false, "aprun", useGorun},
}

// refuseForeignLauncher keeps the N processes of another launcher from running as N jobs of one.
func refuseForeignLauncher() error {
	if launcherTraces() == os.Getenv(envInsideRank) {
		return nil
	}
	for _, l := range foreignLaunchers {
		switch value := os.Getenv(l.variable); {
		case value == "":
		case l.holdsSize && value == "1":
			return nil
		default:
			return fmt.Errorf("this program was started on %s by %s (%s=%s), which Tutti cannot speak to, so its processes cannot find each other: %s",
				hostName(), l.name, l.variable, value, l.advice)
		}
	}
	return nil
}

func launcherTraces() string {
	var traces strings.Builder
	for _, l := range foreignLaunchers {
		if value := os.Getenv(l.variable); value != "" {
			traces.WriteString(l.variable + ":" + value + ",")
		}
	}
	return traces.String()
}

// hideLauncher makes any Tutti program that this rank starts a job of its own.
func hideLauncher() {
	for _, variable := range []string{pmi.EnvDescriptor, pmi.EnvRank, pmi.EnvSize, pmi.EnvExtensions, pmi.EnvMemory} {
		_ = os.Unsetenv(variable) // fails only on a malformed name
	}
	if traces := launcherTraces(); traces != "" {
		_ = os.Setenv(envInsideRank, traces)
	}
}
