package pmi

import (
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestLinesOfOtherLaunchers(t *testing.T) {
	r := NewReader(strings.NewReader("cmd=get_result rc=-1 msg=key not found  extra=1 value=a=b\r\ncmd=cut sho"))
	m, err := r.Read()
	require.NoError(t, err)
	assert.Equal(t, New(GetReply).WithInt("rc", -1).With("msg", "key").With("extra", "1").With("value", "a=b"), m)
	_, err = r.Read()
	assert.Equal(t, io.EOF, err)
}

func TestLinesThatAreNoMessage(t *testing.T) {
	for _, line := range []string{"", "hello", "rc=0 cmd=put", "cmd=", "cmd=put value=" + strings.Repeat("x", MaxLine)} {
		_, err := NewReader(strings.NewReader(line + "\n")).Read()
		assert.IsType(t, &SyntaxError{}, err, "%.20s", line)
	}
}

func TestMappings(t *testing.T) {
	for text, hostOf := range map[string][]int{
		"(vector,(0,2,2))":         {0, 0, 1, 1},
		"(vector,(0,2,1))":         {0, 1, 0, 1, 0},
		"(vector,(0,1,1),(1,2,2))": {0, 1, 1, 2, 2},
	} {
		assert.Equal(t, text, FormatMapping(hostOf))
		got, err := ParseMapping(text, len(hostOf))
		require.NoError(t, err)
		assert.Equal(t, hostOf, got)
	}
}

func TestEveryMappingSurvives(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		hostOf, _ := Renumber(rapid.SliceOfN(rapid.IntRange(0, 3), 1, 40).Draw(t, "hosts"))
		got, err := ParseMapping(FormatMapping(hostOf), len(hostOf))
		require.NoError(t, err)
		require.Equal(t, hostOf, got)
	})
}

func FuzzMessage(f *testing.F) {
	f.Add("cmd=put kvsname=k key=a value=b\ncmd=barrier_in\n", []byte(" =\n;"))
	f.Fuzz(func(t *testing.T, stream string, value []byte) {
		r := NewReader(strings.NewReader(stream))
		for m, err := r.Read(); err == nil; m, err = r.Read() {
			again, err := Parse(string(m.Line()))
			require.NoError(t, err)
			require.Equal(t, m, again)
		}
		m, err := Parse(string(New(Put).WithBytes("value", value).Line()))
		require.NoError(t, err)
		require.Equal(t, string(value), string(m.Bytes("value")))
	})
}

func FuzzMapping(f *testing.F) {
	f.Add("(vector,(0,2,4),(2,1,9223372036854775807))", uint8(9))
	f.Fuzz(func(t *testing.T, text string, size uint8) {
		if hostOf, err := ParseMapping(text, int(size)); err == nil {
			require.Len(t, hostOf, int(size))
			for rank, host := range hostOf {
				require.True(t, 0 <= host && host <= rank)
			}
		}
	})
}
