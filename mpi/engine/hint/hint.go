// Package hint trades hints with the CPU, which change nothing but speed. It is plumbing under the engine,
// and not for users.
package hint
