package launcher

import (
	"maps"
	"time"

	"github.com/tutti-mpi/tutti/launcher/internal/control"
	"github.com/tutti-mpi/tutti/mpi/bootstrap"
)

// surveySlack is the time for an agent's answer to travel, beyond the time that its ranks get.
const surveySlack = 100 * time.Millisecond

// surveys are the rounds of questions to all ranks that are under way.
type surveys struct {
	lastID int
	open   map[int]*survey

	calling      bool     // a roll call is one of them
	nextRollCall []func() // those that wait for the one after it
}

type survey struct {
	id      int
	pending map[*host]bool
	waits   map[int]bootstrap.WaitReport
	then    func(map[int]bootstrap.WaitReport)
}

// survey calls then once every rank has answered or exited, or the time is up.
func (j *job) survey(askWaits bool, limit time.Duration, then func(map[int]bootstrap.WaitReport)) {
	j.lastID++
	s := &survey{id: j.lastID, pending: map[*host]bool{}, waits: map[int]bootstrap.WaitReport{}, then: then}
	j.open[s.id] = s
	for _, h := range j.hosts {
		if !h.done {
			s.pending[h] = true
			h.orders.Put(control.Survey{ID: s.id, Waits: askWaits, Limit: limit})
		}
	}
	j.after(limit+surveySlack, func() { j.closeSurvey(s) })
}

// rollCall calls then once each rank that was dying has been reported dead. Callers share a
// round, since one death makes every peer complain.
func (j *job) rollCall(then ...func()) {
	j.nextRollCall = append(j.nextRollCall, then...)
	if j.calling || len(j.nextRollCall) == 0 {
		return
	}
	callers := j.nextRollCall
	j.calling, j.nextRollCall = true, nil
	j.survey(false, inquiryLimit, func(map[int]bootstrap.WaitReport) {
		for _, caller := range callers {
			caller()
		}
		j.calling = false
		j.rollCall()
	})
}

func (j *job) hearSurvey(h *host, answer control.SurveyDone) {
	if s := j.open[answer.ID]; s != nil {
		maps.Copy(s.waits, answer.Waits)
		j.tick(s, h)
	}
}

func (j *job) excuseFromSurveys(h *host) {
	for _, s := range j.open {
		j.tick(s, h)
	}
}

// tick takes a host off a survey's list.
func (j *job) tick(s *survey, h *host) {
	if delete(s.pending, h); len(s.pending) == 0 {
		j.closeSurvey(s)
	}
}

func (j *job) closeSurvey(s *survey) {
	if j.open[s.id] != nil {
		delete(j.open, s.id)
		s.then(s.waits)
	}
}
