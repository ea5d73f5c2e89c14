package agent

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/tutti-mpi/tutti/launcher/internal/control"
	"github.com/tutti-mpi/tutti/launcher/internal/mailbox"
	"github.com/tutti-mpi/tutti/launcher/internal/ship"
)

// ServeStdio is the whole life of an agent that a remote shell has started from the cache folder.
func ServeStdio() error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	fmt.Println(control.LinePrefix+control.Greeting, control.Version)
	wire := control.NewWire(os.Stdin, os.Stdout)
	if err := ship.Receive(wire, filepath.Dir(filepath.Dir(self))); err != nil {
		return fmt.Errorf("receiving the programs: %w", err)
	}

	orders, events := mailbox.New[control.Order](), mailbox.New[control.Event]()
	go func() {
		for order := control.Order(nil); wire.Decode(&order) == nil; {
			orders.Put(order)
		}
		orders.Close()
	}()
	go func() {
		for event := range events.All() {
			if wire.Encode(&event) != nil {
				orders.Close()
			}
		}
	}()
	serve(orders, events.Put, true) // until the coordinator hangs up, so no event is left to send
	return nil
}
