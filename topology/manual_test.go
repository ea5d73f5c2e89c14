package topology_test

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestManualQuotesOnlyCodeThatTestsRun(t *testing.T) {
	read := func(paths ...string) (text string) {
		for _, path := range paths {
			data, err := os.ReadFile(path)
			require.NoError(t, err)
			text += strings.ReplaceAll(string(data), "\t", "")
		}
		return text
	}
	code := read("example_test.go", "../apps/hello/main.go", "../apps/hello/main_test.go", "../apps/heat/plate.go")
	quotes := regexp.MustCompile("(?s)```go\n(.*?)```").FindAllStringSubmatch(read("../docs/tutorial.md", "../docs/topology.md"), -1)
	require.NotEmpty(t, quotes)
	for _, quote := range quotes {
		assert.True(t, strings.Contains(code, quote[1]), "no program has this code:\n%s", quote[1])
	}
}
