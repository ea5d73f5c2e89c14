package bootstrap

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/tutti-mpi/tutti/mpi/bootstrap/pmi"
)

// A value travels escaped, in pieces short enough for the launcher. A piece's first character says
// whether another follows, and keeps it from being empty.
const (
	morePieces = "m"
	lastPiece  = "l"
)

const (
	maxValue = 4 << 10
	maxKey   = 56 // with a piece's number, within the 64 that Hydra and Slurm allow
)

func (s *pmiSession) Put(ctx context.Context, key string, value []byte) error {
	if err := checkKey(key); err != nil {
		return err
	}
	if len(value) > maxValue {
		return fmt.Errorf("publishing %q: %d bytes is over the limit of %d", key, len(value), maxValue)
	}
	for text, number, mark := pmi.Escape(value), 0, morePieces; mark == morePieces; number++ {
		length := min(len(text), s.pieceLength)
		if length == len(text) {
			mark = lastPiece
		}
		request := s.about(pmi.Put, pieceKey(key, number)).With("value", mark+text[:length])
		if _, err := s.call(ctx, request, pmi.PutReply); err != nil {
			return fmt.Errorf("publishing %q: %w", key, err)
		}
		text = text[length:]
	}
	return nil
}

func (s *pmiSession) Get(ctx context.Context, key string) ([]byte, error) {
	if err := checkKey(key); err != nil {
		return nil, err
	}
	var text strings.Builder
	for number := 0; number <= maxValue; number++ {
		reply, err := s.call(ctx, s.about(pmi.Get, pieceKey(key, number)), pmi.GetReply)
		if err != nil {
			return nil, fmt.Errorf("looking up %q: %w", key, err)
		}
		if piece, isLast := strings.CutPrefix(reply.Text("value"), lastPiece); isLast {
			return pmi.Unescape(text.String() + piece)
		}
		text.WriteString(strings.TrimPrefix(reply.Text("value"), morePieces))
	}
	return nil, fmt.Errorf("looking up %q: the value has no end", key)
}

// about starts a request about one key.
func (s *pmiSession) about(command, key string) pmi.Message {
	return pmi.New(command).With("kvsname", s.space).With("key", key)
}

func pieceKey(key string, number int) string { return key + "." + strconv.Itoa(number) }

func checkKey(key string) error {
	unfit := func(r rune) bool { return r <= ' ' || r > '~' || r == '=' || r == ';' }
	if len(key) > maxKey || strings.ContainsFunc(key, unfit) {
		return fmt.Errorf("the key %q must be at most %d printable characters, with no space, = or ;", key, maxKey)
	}
	return nil
}
