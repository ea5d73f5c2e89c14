package units

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestParse(t *testing.T) {
	for text, want := range map[string]int{"512": 512, "64KiB": 65536, "64k": 65536, "1.5 MB": 1500000, "100kB": 100000, "1e3": 1000, "0": 0} {
		got, err := ParseBytes(text)
		require.NoError(t, err, text)
		require.Equal(t, want, got, text)
	}
	for _, text := range []string{"", "KiB", "-1", "1,5MB", "NaN", "inf", "1e300", "8 bits"} {
		_, err := ParseBytes(text)
		require.Error(t, err, text)
	}
	for text, want := range map[string]float64{"10mbit": 1e7, "2.5 Gbit/s": 2.5e9} {
		got, err := ParseBitRate(text)
		require.NoError(t, err, text)
		require.Equal(t, want, got, text)
	}
	// To tc, mbps is megabytes, and to most others megabits.
	for _, text := range []string{"100", "100mbps", "100MB/s", "0mbit"} {
		_, err := ParseBitRate(text)
		require.Error(t, err, text)
	}
	got, err := ParseByteRate("40MB/s")
	require.NoError(t, err)
	require.Equal(t, 4e7, got)
}

func TestFormat(t *testing.T) {
	for _, c := range [][2]string{
		{"0.310", Number(0.31)}, {"10.0", Number(9.996)}, {"100", Number(99.97)}, {"12346", Number(12345.6)}, {"-0.0500", Number(-0.05)},
		{"1,002,003", Count(1002003)},
		{"8 B", Bytes(8)}, {"64 KiB", Bytes(65536)}, {"100 kB", Bytes(1e5)}, {"1,032 B", Bytes(1032)},
		{"2.5 Gbit/s", BitRate(2.5e9)}, {"40 MB/s", ByteRate(4e7)},
		{"1 ms", Seconds(0.001)}, {"100 µs", Seconds(1e-4)}, {"90 s", Seconds(90)}, {"5 min", Seconds(300)}, {"2.5 h", Seconds(9000)},
	} {
		require.Equal(t, c[0], c[1])
	}
}
