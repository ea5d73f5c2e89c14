package tcp

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"io"
	"net"
	"strings"
)

// identity derives a rank's key from the job's secret, so that every rank knows which public key
// to expect of every other, with no authority and nothing to hand round.
func (e *Endpoint) identity(rank int) ed25519.PrivateKey {
	return ed25519.NewKeyFromSeed(prove(&e.config.Secret, "identity", binary.BigEndian.AppendUint32(nil, uint32(rank))))
}

func (e *Endpoint) makeCertificate() (tls.Certificate, error) {
	key := e.identity(e.config.Rank)
	blank := new(x509.Certificate)
	der, err := x509.CreateCertificate(rand.Reader, blank, blank, key.Public(), key)
	return tls.Certificate{Certificate: [][]byte{der}, PrivateKey: key}, err
}

// tlsConfig serves either side of a connection with the given rank.
func (e *Endpoint) tlsConfig(rank int) (*tls.Config, error) {
	certificate, err := e.certificate()
	return &tls.Config{
		MinVersion:             tls.VersionTLS13,
		CurvePreferences:       []tls.CurveID{tls.CurveP256}, // Go's cheapest
		Certificates:           []tls.Certificate{certificate},
		ClientAuth:             tls.RequireAnyClientCert,
		SessionTicketsDisabled: true,
		InsecureSkipVerify:     true, // there is no chain to verify: VerifyConnection pins the key
		VerifyConnection: func(state tls.ConnectionState) error {
			if !e.identity(rank).Public().(ed25519.PublicKey).Equal(state.PeerCertificates[0].PublicKey) {
				return errStranger
			}
			return nil
		},
	}, err
}

// secure runs the TLS handshake and returns the keys for the records that follow.
func (h *handshake) secure() (*trafficKeys, error) {
	config, err := h.tlsConfig(h.peerRank)
	if err != nil {
		return nil, err
	}
	return negotiate(h.conn, config, h.isLower())
}

type trafficKeys struct{ out, in recordKey }

func negotiate(conn net.Conn, config *tls.Config, isClient bool) (*trafficKeys, error) {
	secrets := keyLog{}
	config.KeyLogWriter = secrets
	side, ours, theirs := tls.Server, "SERVER_TRAFFIC_SECRET_0", "CLIENT_TRAFFIC_SECRET_0"
	if isClient {
		side, ours, theirs = tls.Client, theirs, ours
	}
	session := side(&recordByRecord{Conn: conn}, config)
	if err := session.Handshake(); err != nil {
		return nil, err
	}
	suite := session.ConnectionState().CipherSuite
	keys := new(trafficKeys)
	return keys, errors.Join(keys.out.set(suite, secrets[ours]), keys.in.set(suite, secrets[theirs]))
}

// A keyLog collects, in memory, the secrets that crypto/tls reports as "LABEL RANDOM SECRET".
type keyLog map[string][]byte

func (k keyLog) Write(line []byte) (n int, err error) {
	fields := strings.Fields(string(line))
	k[fields[0]], err = hex.DecodeString(fields[len(fields)-1])
	return len(line), err
}

// recordByRecord keeps crypto/tls from reading past the handshake's last record.
type recordByRecord struct {
	net.Conn
	left int // of the current record's body
}

func (r *recordByRecord) Read(p []byte) (int, error) {
	if r.left > 0 {
		n, err := r.Conn.Read(p[:min(len(p), r.left)])
		r.left -= n
		return n, err
	}
	if len(p) < recordHeaderSize {
		return 0, io.ErrShortBuffer
	}
	n, err := io.ReadFull(r.Conn, p[:recordHeaderSize])
	r.left = recordBodySize(p)
	return n, err
}
