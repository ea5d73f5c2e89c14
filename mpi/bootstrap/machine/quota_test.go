package machine

import (
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
)

func TestQuota(t *testing.T) {
	const v1, v2 = "sys/fs/cgroup/cpu/", "sys/fs/cgroup/"
	for name, c := range map[string]struct {
		groups string
		files  map[string]string
		want   int
	}{
		"none":                  {"0::/a\n", map[string]string{v2 + "a/cpu.max": "max 100000\n"}, noQuota},
		"a parent's is tighter": {"0::/a/b\n", map[string]string{v2 + "a/b/cpu.max": "800000 100000\n", v2 + "a/cpu.max": "250000 100000\n"}, 2},
		"version 1, unlimited":  {"1:cpu:/\n", map[string]string{v1 + "cpu.cfs_quota_us": "-1\n", v1 + "cpu.cfs_period_us": "100000\n"}, noQuota},
		"version 1 in a container": {
			"5:cpuset:/x\n4:cpu,cpuacct:/docker/1f\n", map[string]string{v1 + "cpu.cfs_quota_us": "300000\n", v1 + "cpu.cfs_period_us": "100000\n"}, 3,
		},
	} {
		root := fstest.MapFS{"proc/self/cgroup": {Data: []byte(c.groups)}}
		for path, text := range c.files {
			root[path] = &fstest.MapFile{Data: []byte(text)}
		}
		assert.Equal(t, c.want, quota(root), name)
	}
}
