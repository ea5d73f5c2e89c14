package bootstrap

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/tutti-mpi/tutti/mpi/bootstrap/machine"
	"github.com/tutti-mpi/tutti/mpi/bootstrap/pmi"
)

const (
	secretKey = "tutti-secret"
	// slurmPiece keeps a whole line within the 1,024 bytes that Slurm reads at once.
	slurmPiece = 640
)

// greetPlain joins under Hydra or Slurm, where the ranks work out for themselves what gorun
// would tell them.
func (s *pmiSession) greetPlain(ctx context.Context) (err error) {
	if s.member.Settings, err = SettingsFromEnvironment(); err != nil {
		return err
	}
	if err := s.openSpace(ctx); err != nil {
		return err
	}
	s.deadman = startDeadman(s.link.socket, s.member.Rank)
	if err := s.learnHostsAndSecret(ctx); err != nil {
		return err
	}
	return s.meetNeighbors(ctx)
}

func (s *pmiSession) openSpace(ctx context.Context) error {
	if _, err := s.call(ctx, pmi.New(pmi.Init).WithInt("pmi_version", 1).WithInt("pmi_subversion", 1), pmi.InitReply); err != nil {
		return err
	}
	maxes, err := s.call(ctx, pmi.New(pmi.GetMaxes), pmi.GetMaxesReply)
	if err != nil {
		return err
	}
	// The launcher's limit counts a piece's mark and C's closing zero.
	if s.pieceLength = min(maxes.Int("vallen_max")-2, slurmPiece); s.pieceLength < 2 {
		return fmt.Errorf("the launcher stores values of only %d bytes", maxes.Int("vallen_max"))
	}
	space, err := s.call(ctx, pmi.New(pmi.GetSpace), pmi.GetSpaceReply)
	s.space = space.Text("kvsname")
	return err
}

// learnHostsAndSecret has the first rank of each host publish its name, so that a rank asks one
// question per host. If the launcher does not say who shares a host, the names decide.
func (s *pmiSession) learnHostsAndSecret(ctx context.Context) error {
	m := &s.member
	groupOf, mapped := s.launcherMapping(ctx)
	if slices.Index(groupOf, groupOf[m.Rank]) == m.Rank {
		if err := s.Put(ctx, hostKey(groupOf[m.Rank]), []byte(hostName())); err != nil {
			return err
		}
	}
	if m.Rank == 0 {
		rand.Read(m.Secret[:])
		if err := s.Put(ctx, secretKey, m.Secret[:]); err != nil {
			return err
		}
	}
	if err := s.Fence(ctx); err != nil {
		return err
	}
	secret, err := s.Get(ctx, secretKey)
	if err != nil {
		return err
	}
	if copy(m.Secret[:], secret) != len(m.Secret) {
		return errors.New("the job's secret arrived cut short")
	}
	m.HostOf, m.Hosts = groupOf, make([]string, slices.Max(groupOf)+1)
	for group := range m.Hosts {
		name, err := s.Get(ctx, hostKey(group))
		if err != nil {
			return err
		}
		m.Hosts[group] = string(name)
	}
	if !mapped {
		m.HostOf, m.Hosts = pmi.Renumber(m.Hosts)
	}
	return nil
}

// launcherMapping groups the ranks by host, or failing that puts each in a group of its own.
func (s *pmiSession) launcherMapping(ctx context.Context) (groupOf []int, mapped bool) {
	if reply, err := s.call(ctx, s.about(pmi.Get, pmi.MappingKey), pmi.GetReply); err == nil {
		if groupOf, err = pmi.ParseMapping(reply.Text("value"), s.member.Size); err == nil {
			return groupOf, true
		}
	}
	groupOf = make([]int, s.member.Size)
	for rank := range groupOf {
		groupOf[rank] = rank
	}
	return groupOf, false
}

func hostKey(group int) string { return "tutti-host-" + strconv.Itoa(group) }

// meetNeighbors agrees on Memory and HostCPUs with the other ranks of this host.
func (s *pmiSession) meetNeighbors(ctx context.Context) (err error) {
	m := &s.member
	host := m.HostOf[m.Rank]
	meeting := machine.Meeting{Secret: m.Secret[:], Host: host, Leads: slices.Index(m.HostOf, host) == m.Rank}
	for _, other := range m.HostOf {
		if other == host {
			meeting.Ranks++
		}
	}
	if m.Memory, m.HostCPUs, err = meeting.Hold(ctx, s.Fence); err != nil {
		return fmt.Errorf("sharing memory with the other ranks of the host, which must have one user and one network namespace: %w", err)
	}
	if m.Settings.TCPOnly && m.Memory != nil {
		err, m.Memory = m.Memory.Close(), nil
	}
	return err
}
