// Tutti-agent is gorun's agent alone. Gorun builds it for a host on which it cannot itself run,
// from any module that uses Tutti: it needs no library that package mpi does not.
package main

import (
	"log"

	"github.com/tutti-mpi/tutti/launcher/internal/agent"
)

func main() {
	if err := agent.ServeStdio(); err != nil {
		log.Fatal(err)
	}
}
