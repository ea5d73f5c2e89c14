package main

import (
	"encoding/json"
	"fmt"
	"os/exec"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tutti-mpi/tutti/bench/internal/result"
	"github.com/tutti-mpi/tutti/launcher/clustertest"
)

// BenchmarkShaping reports the emulated link's median times, and its fitted bandwidth, as multiples of
// those between two test hosts whose links the kernel shapes.
func BenchmarkShaping(b *testing.B) {
	gorun, bench := clustertest.Gorun(b), clustertest.Build(b, "bench")
	measure := func(b *testing.B, command *exec.Cmd) (run result.Run) {
		output, err := command.Output()
		require.NoError(b, err)
		require.NoError(b, json.Unmarshal(output, &run))
		return run
	}
	for _, link := range []struct{ rate, sizes string }{{"10mbit", "8,1K,8K,64K"}, {"100mbit", "8,1K,8K,64K,1M"}, {"1gbit", "8,1K,8K,64K,1M"}} {
		b.Run(link.rate, func(b *testing.B) {
			job := []string{"-n", "2", bench, "-q", "--cases", "pingpong,stream,bcast,allreduce,fit", "--sizes", link.sizes, "--time", "60ms", "--json", "-"}
			cluster := clustertest.Cluster{Hosts: 2, Rate: link.rate}
			shaped := measure(b, cluster.Command(b, slices.Concat([]string{gorun, "--host", "node1,node2"}, job)...))
			emulated := measure(b, exec.Command(gorun, append(job, "--link", link.rate)...))
			comparison, err := result.Compare(&emulated, &shaped)
			require.NoError(b, err)
			for _, change := range comparison.Changes {
				b.ReportMetric(change.SpeedUp, fmt.Sprintf("%s/%d", change.Case, change.Bytes))
			}
			b.ReportMetric(emulated.Links[0].Bandwidth/shaped.Links[0].Bandwidth, "bandwidth")
		})
	}
}
