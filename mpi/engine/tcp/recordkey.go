package tcp

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/sha256"
	"crypto/tls"
	"encoding/binary"
	"errors"
	"fmt"

	"golang.org/x/crypto/chacha20poly1305"
)

// The layout of a protected record, from RFC 8446, section 5.2: a header, then the content and
// its type under encryption, then the tag.
const (
	recordHeaderSize = 5
	maxRecordContent = 16 << 10
	tagSize          = 16
	recordOverhead   = recordHeaderSize + 1 + tagSize

	typeHandshake = 22
	typeData      = 23
)

var errDamaged = errors.New("the stream was damaged or forged on its way")

func recordBodySize(header []byte) int { return int(binary.BigEndian.Uint16(header[3:])) }

// A recordKey protects the records of one direction.
type recordKey struct {
	suite     uint16
	secret    []byte
	aead      cipher.AEAD
	iv, nonce [12]byte
	sequence  uint64
}

// set derives the key from a traffic secret, as in section 7.3.
func (k *recordKey) set(suite uint16, secret []byte) error {
	keySize, newAEAD := 16, newGCM
	if suite == tls.TLS_CHACHA20_POLY1305_SHA256 { // chosen when either CPU lacks AES
		keySize, newAEAD = chacha20poly1305.KeySize, chacha20poly1305.New
	} else if suite != tls.TLS_AES_128_GCM_SHA256 {
		return fmt.Errorf("TLS chose the unexpected cipher %s", tls.CipherSuiteName(suite))
	}
	if len(secret) != sha256.Size {
		return errors.New("TLS gave no traffic secret")
	}
	key, keyErr := expandLabel(secret, "key", keySize)
	iv, ivErr := expandLabel(secret, "iv", len(k.iv))
	aead, err := newAEAD(key)
	*k = recordKey{suite: suite, secret: secret, aead: aead}
	copy(k.iv[:], iv)
	return errors.Join(keyErr, ivErr, err)
}

// update moves to the next key, as in section 7.2.
func (k *recordKey) update() error {
	secret, err := expandLabel(k.secret, "traffic upd", sha256.Size)
	if err != nil {
		return err
	}
	return k.set(k.suite, secret)
}

func newGCM(key []byte) (cipher.AEAD, error) {
	block, err := aes.NewCipher(key)
	if err != nil {
		return nil, err
	}
	return cipher.NewGCM(block)
}

func expandLabel(secret []byte, label string, size int) ([]byte, error) {
	label = "tls13 " + label
	return hkdf.Expand(sha256.New, secret, string([]byte{0, byte(size), byte(len(label))})+label+"\x00", size)
}

func (k *recordKey) nextNonce() []byte {
	k.nonce = k.iv
	binary.BigEndian.PutUint64(k.nonce[4:], binary.BigEndian.Uint64(k.iv[4:])^k.sequence)
	k.sequence++
	return k.nonce[:]
}

// seal makes a record, in place, of the size bytes that follow room for a header, and returns its length.
func (k *recordKey) seal(record []byte, size int, contentType byte) int {
	header, inner := record[:recordHeaderSize], record[recordHeaderSize:recordHeaderSize+size+1]
	header[0], header[1], header[2] = typeData, 3, 3
	binary.BigEndian.PutUint16(header[3:], uint16(len(inner)+tagSize))
	inner[size] = contentType
	return recordHeaderSize + len(k.aead.Seal(inner[:0], k.nextNonce(), inner, header))
}

// open decrypts a record into dst, which is the record's own body or has room for the content and
// its type. Ranks never pad their records.
func (k *recordKey) open(dst, record []byte) (content []byte, contentType byte, err error) {
	inner, err := k.aead.Open(dst[:0], k.nextNonce(), record[recordHeaderSize:], record[:recordHeaderSize])
	if err != nil || len(inner) == 0 {
		return nil, 0, errDamaged
	}
	return inner[:len(inner)-1], inner[len(inner)-1], nil
}
