package tcp

import (
	"errors"
	"fmt"
	"net/netip"
	"strings"
)

// protocol opens every card and every hello. Its number changes with anything on the wire.
const protocol = "tutti/1"

// maxAddresses bounds a card, and the attempts that a dial makes at once.
const maxAddresses = 32

// A card tells the other ranks how to reach this one. It travels through the launcher as
//
//	tutti/1 tls 10.0.0.7:40123,[fd00::7]:40123 node7
type card struct {
	plaintext bool
	addresses []netip.AddrPort
	host      string
}

func (c card) mode() string {
	if c.plaintext {
		return "plaintext"
	}
	return "tls"
}

func (c card) encode() []byte {
	addresses := make([]string, len(c.addresses))
	for i, address := range c.addresses {
		addresses[i] = address.String()
	}
	return fmt.Appendf(nil, "%s %s %s %s", protocol, c.mode(), strings.Join(addresses, ","), c.host)
}

var errBadCard = errors.New("the launcher gave a damaged address for it")

func parseCard(text []byte) (card, error) {
	fields := strings.SplitN(string(text), " ", 4)
	if fields[0] != protocol && strings.HasPrefix(fields[0], "tutti/") {
		return card{}, fmt.Errorf("it speaks protocol %.20q and this rank %q: build every program of the job with one version of Tutti",
			fields[0], protocol)
	}
	if len(fields) != 4 || fields[0] != protocol {
		return card{}, errBadCard
	}
	c := card{plaintext: fields[1] == "plaintext", host: fields[3]}
	if fields[1] != c.mode() {
		return card{}, errBadCard
	}
	for field := range strings.SplitSeq(fields[2], ",") {
		address, err := netip.ParseAddrPort(field)
		if err != nil || len(c.addresses) == maxAddresses {
			return card{}, errBadCard
		}
		c.addresses = append(c.addresses, address)
	}
	return c, nil
}
