package bootstrap

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"
	"sync/atomic"
	"syscall"

	"github.com/tutti-mpi/tutti/mpi/bootstrap/pmi"
)

// MaxRanks is the size of the largest job.
const MaxRanks = 1 << 16

// launched is set once this process has taken its launcher's descriptor, which works only once.
var launched atomic.Bool

// Join makes this process a rank of the job that its launcher started, or with no launcher the
// only rank of a job of its own. From then on, processes that it starts inherit neither its rank
// nor its descriptors, and it exits if it loses the launcher.
func Join(ctx context.Context) (Session, error) {
	if launched.Load() {
		return nil, errors.New("this process has joined its job before, and cannot join it twice: keep the job open until the last use")
	}
	if os.Getenv(pmi.EnvDescriptor) == "" {
		if err := refuseForeignLauncher(); err != nil {
			return nil, err
		}
		return newSoloSession(), nil
	}
	launched.Store(true)
	s, err := inheritSession()
	if err != nil {
		return nil, fmt.Errorf("joining the job on %s: %w", hostName(), err)
	}
	greet := s.greetPlain
	if s.extended {
		greet = s.greetGorun
	}
	go s.listen()
	if err := greet(ctx); err != nil {
		s.link.close()
		return nil, fmt.Errorf("joining the job as rank %d on %s: %w", s.member.Rank, hostName(), err)
	}
	return s, nil
}

// inheritSession takes the rank's identity out of the environment.
func inheritSession() (*pmiSession, error) {
	defer hideLauncher()
	rank, rankErr := strconv.Atoi(os.Getenv(pmi.EnvRank))
	size, sizeErr := strconv.Atoi(os.Getenv(pmi.EnvSize))
	if rankErr != nil || sizeErr != nil || rank < 0 || rank >= size || size > MaxRanks {
		return nil, fmt.Errorf("the launcher set %s=%q and %s=%q, which is no rank of a job of at most %d",
			pmi.EnvRank, os.Getenv(pmi.EnvRank), pmi.EnvSize, os.Getenv(pmi.EnvSize), MaxRanks)
	}
	socket, err := inheritFile(pmi.EnvDescriptor, syscall.S_IFSOCK)
	if err != nil {
		return nil, err
	}
	s := newPMISession(socket, rank, size)
	s.extended = os.Getenv(pmi.EnvExtensions) != ""
	if s.extended && os.Getenv(pmi.EnvMemory) != "" {
		s.member.Memory, err = inheritFile(pmi.EnvMemory, syscall.S_IFREG)
	}
	return s, err
}

// inheritFile adopts the descriptor that a variable names, if it is of the expected kind.
func inheritFile(variable string, kind uint32) (*os.File, error) {
	var status syscall.Stat_t
	fd, err := strconv.Atoi(os.Getenv(variable))
	if err != nil || syscall.Fstat(fd, &status) != nil || uint32(status.Mode)&syscall.S_IFMT != kind { //nolint:unconvert // Mode is narrower on macOS
		return nil, fmt.Errorf("%s=%s names no descriptor from the launcher: a wrapper between the launcher and this program must leave descriptors open",
			variable, os.Getenv(variable))
	}
	syscall.CloseOnExec(fd)
	if err := syscall.SetNonblock(fd, kind == syscall.S_IFSOCK); err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(fd), variable), nil
}

// greetGorun joins in one round trip.
func (s *pmiSession) greetGorun(ctx context.Context) error {
	welcome, err := s.link.call(ctx, pmi.New(pmi.Join).WithInt("version", pmi.Version).WithInt("pid", os.Getpid()), pmi.JoinReply)
	if err != nil {
		return err
	}
	s.pieceLength = pmi.MaxLine / 2
	return s.member.readWelcome(welcome)
}

func hostName() string {
	name, err := os.Hostname()
	if err != nil {
		return "localhost"
	}
	return name
}
