package launcher

import "github.com/tutti-mpi/tutti/launcher/internal/control"

// An exchange is the job's key-value space and its fence. Agents fetch only the values that their
// ranks ask for, so a start costs one put for each rank and not one for each pair.
type exchange struct {
	values       map[string]string
	fencedRanks  int
	excusedRanks int
}

func (j *job) rankFenced(number int) {
	if r := &j.ranks[number]; !r.fenced && !r.excused {
		r.fenced = true
		j.fencedRanks++
		j.releaseIfAllFenced()
	}
}

// excuse stops fences from waiting for a rank.
func (j *job) excuse(number int) {
	r := &j.ranks[number]
	if r.excused {
		return
	}
	if r.fenced {
		j.fencedRanks--
	}
	r.fenced, r.excused = false, true
	j.excusedRanks++
	j.releaseIfAllFenced()
}

func (j *job) releaseIfAllFenced() {
	if j.fencedRanks == 0 || j.fencedRanks+j.excusedRanks < len(j.ranks) {
		return
	}
	j.fencedRanks = 0
	for i := range j.ranks {
		j.ranks[i].fenced = false
	}
	j.orderAll(control.Release{})
}
