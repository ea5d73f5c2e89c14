package main

import (
	"runtime"
	"testing"

	"github.com/tutti-mpi/tutti/launcher/clustertest"
)

// behaviours are what a job does wherever its ranks run.
var behaviours = map[string]func(*testing.T, scene){
	"ranks meet":            ranksMeet,
	"first cause":           firstCauseIsNamedOnce,
	"stopped rank":          stoppedRankFails,
	"keep going":            jobKeepsGoing,
	"whole lines":           outputComesInWholeLines,
	"last output":           lastOutputArrives,
	"slow reader of input":  inputReachesSlowRank,
	"closed output":         closedOutputEndsJob,
	"blocked output":        blockedOutputDelaysNoKill,
	"interrupt":             interruptIsPassedOn,
	"second interrupt":      secondInterruptIsImmediate,
	"suspension":            suspendedJobResumes,
	"killed launcher":       killedLauncherLeavesNothing,
	"hang":                  hangExplainsItself,
	"statistics and traces": profilesAreReported,
	"arguments are data":    argumentsAreData,
	"programs on mpi":       storiesOfMPIPrograms,
}

func needLinux(t *testing.T) {
	clustertest.Need(t, runtime.GOOS == "linux", "Linux, to look at processes")
}

func (s scene) testAll(t *testing.T) {
	needLinux(t)
	for name, behaviour := range behaviours {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			behaviour(t, s)
		})
	}
}

func TestOnOneHost(t *testing.T) {
	t.Parallel()
	oneHost(t).testAll(t)
}

func TestThroughRemoteShell(t *testing.T) {
	t.Parallel()
	pretendHosts(t).testAll(t)
}

// quickSSH skips the key exchange that would take most of these tests' time.
const quickSSH = "ssh -o KexAlgorithms=curve25519-sha256"

func TestAcrossHosts(t *testing.T) {
	t.Parallel()
	if !(clustertest.Cluster{Hosts: 2, Apart: true}).Enter(t) {
		return
	}
	scene{[]string{"--rsh", quickSSH, "--host", "node1:1,node2:2"}, [3]string{"node1", "node2", "node2"}}.testAll(t)
}
