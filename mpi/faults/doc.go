// Package faults holds only tests: real jobs whose ranks fail, hang, recover, or run on awkward
// machines. Their programs are under testdata.
package faults
