package agent

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tutti-mpi/tutti/launcher/internal/control"
	"github.com/tutti-mpi/tutti/launcher/internal/mailbox"
	"github.com/tutti-mpi/tutti/mpi/bootstrap/pmi"
)

// FuzzPMIServer holds that whatever a rank writes, it gets no more replies than it made requests,
// and each is a message.
func FuzzPMIServer(f *testing.F) {
	f.Add("cmd=init pmi_version=1\ncmd=get_maxes\ncmd=put key=a value=b\ncmd=barrier_in\ncmd=get key=a\ncmd=lookup_name\ncmd=finalize\n")
	f.Add("cmd=tutti_join version=1 pid=0\ncmd=tutti_pong id=1 waits=AAAA\ncmd=tutti_accuse rank=-1\ncmd=tutti_fail status=x\n")
	f.Fuzz(func(t *testing.T, stream string) {
		// It has a cause already, so no signal is sent for it.
		r := &rank{replies: mailbox.New[pmi.Message](), cause: "no process"}
		a := newAgent(control.Start{}, func(control.Event) {})
		a.ranks, a.welcome = []*rank{r}, pmi.New(pmi.JoinReply)
		a.servePMI(r, strings.NewReader(stream))
		a.release()
		r.replies.Close()
		requests := strings.Count(stream, "\n")
		for reply := range r.replies.All() {
			_, err := pmi.Parse(string(reply.Line()))
			require.NoError(t, err)
			requests--
		}
		require.GreaterOrEqual(t, requests, 0)
	})
}
