// Package kernels holds the inner loops of fingerprint matching. Each has AVX2 assembly
// and a plain Go twin that gives the same bits; the build tag purego selects the twins.
//
// The twins convert every product to float32 before adding it, which forbids the
// fused multiply-add that Go would use on arm64.
package kernels

//go:generate go run -C generate . -out ../avx2_amd64.s -stubs ../avx2_amd64.go -pkg kernels
