package machine

import (
	"io/fs"
	"math"
	"path"
	"slices"
	"strconv"
	"strings"
)

const noQuota = math.MaxInt

// quota is the tightest CPU quota on this process's cgroup and its ancestors, in whole CPUs.
// In a container the mount holds only the tail of the path, so folders that are missing are skipped.
func quota(root fs.FS) int {
	tightest := noQuota
	for line := range strings.Lines(readText(root, "proc/self/cgroup")) {
		parts := strings.SplitN(strings.TrimSpace(line), ":", 3)
		if len(parts) != 3 {
			continue
		}
		read := quotaV2
		if slices.Contains(strings.Split(parts[1], ","), "cpu") {
			read = quotaV1
		} else if parts[1] != "" {
			continue
		}
		for group := path.Clean("/" + parts[2]); ; group = path.Dir(group) {
			tightest = min(tightest, read(root, group))
			if group == "/" {
				break
			}
		}
	}
	return tightest
}

func quotaV1(root fs.FS, group string) int {
	folder := path.Join("sys/fs/cgroup/cpu", group)
	return wholeCPUs(readText(root, folder+"/cpu.cfs_quota_us"), readText(root, folder+"/cpu.cfs_period_us"))
}

func quotaV2(root fs.FS, group string) int {
	allowed, period, _ := strings.Cut(readText(root, path.Join("sys/fs/cgroup", group, "cpu.max")), " ")
	return wholeCPUs(allowed, period)
}

// wholeCPUs rounds down: two ranks that spin on a quota of 1.5 would be throttled.
func wholeCPUs(allowedText, periodText string) int {
	allowed, _ := strconv.Atoi(allowedText)
	period, _ := strconv.Atoi(periodText)
	if allowed <= 0 || period <= 0 {
		return noQuota
	}
	return allowed / period
}

// readText returns "" for a file that cannot be read.
func readText(root fs.FS, name string) string {
	text, _ := fs.ReadFile(root, name)
	return strings.TrimSpace(string(text))
}
