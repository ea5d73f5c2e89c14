package main

import (
	"bytes"
	"context"
	"image/png"
	"math"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/tutti-mpi/tutti/mpi"
)

func plateOn(t *testing.T, rows, cols, size int) (whole *mat.Dense) {
	t.Helper()
	require.NoError(t, mpi.RunLocal(t.Context(), rows*cols, func(ctx context.Context, world *mpi.Comm) error {
		plate, err := simulate(ctx, world, settings{size: size, steps: 30, grid: []int{rows, cols}})
		if world.Rank() == 0 {
			whole = plate
		}
		return err
	}))
	return whole
}

func TestResultDoesNotDependOnTheGrid(t *testing.T) {
	for _, size := range []int{5, 41} { // 5 leaves some ranks without a cell
		want := plateOn(t, 1, 1, size)
		require.Positive(t, mat.Min(want))
		for _, grid := range [][2]int{{1, 2}, {2, 2}, {3, 2}, {7, 1}, {1, 13}} {
			assert.True(t, mat.Equal(want, plateOn(t, grid[0], grid[1], size)), "size %d on %v", size, grid)
		}
	}
}

// A product of sines keeps its shape under the stencil, and fades by a known factor.
func TestStencilDampsASineWave(t *testing.T) {
	const size = 10
	angle := math.Pi / (size + 1)
	now, next := mat.NewDense(size+2, size+2, nil), mat.NewDense(size+2, size+2, nil)
	now.Apply(func(i, j int, _ float64) float64 { return math.Sin(angle*float64(i)) * math.Sin(angle*float64(j)) }, now)
	diffuse(next, now)
	now.Scale(1-4*diffusion*(1-math.Cos(angle)), now)
	assert.True(t, mat.EqualApprox(now, next, 1e-14))
}

func runOn(t *testing.T, ranks int, s settings) error {
	t.Helper()
	return mpi.RunLocal(t.Context(), ranks, func(ctx context.Context, world *mpi.Comm) error { return run(ctx, world, s) })
}

func TestWritesAPicture(t *testing.T) {
	out := filepath.Join(t.TempDir(), "heat.png")
	require.NoError(t, runOn(t, 4, settings{size: 40, steps: 3, grid: []int{0, 0}, out: out}))
	file, err := os.ReadFile(out)
	require.NoError(t, err)
	picture, err := png.Decode(bytes.NewReader(file))
	require.NoError(t, err)
	assert.Equal(t, 40, picture.Bounds().Dx())
	corner, _, _, _ := picture.At(0, 0).RGBA()
	disc, _, _, _ := picture.At(18, 17).RGBA()
	assert.Equal(t, []uint32{0, 0xffff}, []uint32{corner, disc})
}

func TestBadSettingsAreNamed(t *testing.T) {
	free := []int{0, 0}
	for want, s := range map[string]settings{
		"--size":        {size: 0, grid: free},
		"--steps":       {size: 4, steps: -1, grid: free},
		"--grid":        {size: 4, grid: []int{2}},
		"do not divide": {size: 4, grid: []int{3, 0}},
		"--out":         {size: 4, grid: free, out: t.TempDir()},
	} {
		assert.ErrorContains(t, runOn(t, 2, s), want)
	}
}
