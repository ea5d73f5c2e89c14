package tcp

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/binary"
	"errors"
)

type nonce [16]byte

// A hello is a dialler's first message: the protocol, these fields, and a proof over both.
type hello struct {
	from, to  uint32
	plaintext bool
	local     bool // both ends are on one host
	nonce     nonce
}

const (
	proofSize = sha256.Size
	helloSize = len(protocol) + 4 + 4 + 1 + len(nonce{}) + proofSize

	flagPlaintext = 1
	flagLocal     = 2
)

var errStranger = errors.New("answered, but not as that rank of this job")

func (h hello) encode(secret *[32]byte) []byte {
	var flags byte
	if h.plaintext {
		flags |= flagPlaintext
	}
	if h.local {
		flags |= flagLocal
	}
	wire := append(make([]byte, 0, helloSize), protocol...)
	wire = binary.BigEndian.AppendUint32(wire, h.from)
	wire = binary.BigEndian.AppendUint32(wire, h.to)
	wire = append(append(wire, flags), h.nonce[:]...)
	return append(wire, prove(secret, "hello", wire)...)
}

func parseHello(wire [helloSize]byte, secret *[32]byte) (hello, error) {
	fields := wire[len(protocol):]
	h := hello{
		from:      binary.BigEndian.Uint32(fields),
		to:        binary.BigEndian.Uint32(fields[4:]),
		plaintext: fields[8]&flagPlaintext != 0,
		local:     fields[8]&flagLocal != 0,
		nonce:     nonce(fields[9:]),
	}
	if !hmac.Equal(h.encode(secret), wire[:]) {
		return hello{}, errStranger
	}
	return h, nil
}

// prove returns a value that only a holder of the secret can make, and that serves one purpose.
func prove(secret *[32]byte, purpose string, subject []byte) []byte {
	mac := hmac.New(sha256.New, secret[:])
	mac.Write([]byte(protocol + " " + purpose + "\x00"))
	mac.Write(subject)
	return mac.Sum(nil)
}
