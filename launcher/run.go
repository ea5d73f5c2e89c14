package launcher

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/tutti-mpi/tutti/launcher/internal/agent"
	"github.com/tutti-mpi/tutti/launcher/internal/control"
	"github.com/tutti-mpi/tutti/launcher/internal/mailbox"
	"github.com/tutti-mpi/tutti/launcher/internal/output"
	"github.com/tutti-mpi/tutti/launcher/internal/program"
	"github.com/tutti-mpi/tutti/mpi/bootstrap/registry"
)

// helperLimit bounds the wait for the goroutines that reach hosts, once the job is over.
const helperLimit = 5 * time.Second

// Run starts a job, and returns when none of its processes is left and all their output has been
// written. If ctx ends, the ranks are killed. The error is a *Failure unless the job could not be
// planned; Run does not print it. A job that keeps going names its dead on Stderr.
func Run(ctx context.Context, config Config) error {
	j, err := newJob(ctx, config)
	if err != nil {
		return err
	}
	if config.DisplayMap && config.Stdout != nil {
		if _, err := io.WriteString(config.Stdout, j.founders.String()); err != nil {
			return err
		}
	}
	if config.OutputFolder != "" {
		if err := output.CreateFiles(config.OutputFolder, 0, len(j.ranks)); err != nil {
			return fmt.Errorf("making the output files: %w", err)
		}
	}
	if failure := j.run(ctx); failure != nil {
		return failure
	}
	return nil
}

// A job is the coordinator. All its state belongs to the goroutine that runs its tasks, which
// never waits for anything else.
type job struct {
	config   Config
	secret   [32]byte
	programs map[source]*program.Program
	founders *world  // the first
	hosts    []*host // the agents that orders go to: the founders', and those of spawned worlds that have started
	ranks    []rank  // of all worlds
	roster

	registry       *registry.Registry
	anyAsked       bool
	births         map[registry.Asker]*birth
	standingOrders []control.Order // which agents that start later get too

	lifetime  context.Context // outlasts the caller's, since a cancelled job still ends in good order
	courier   *courier
	tasks     *mailbox.Box[func()]
	timers    map[*time.Timer]bool
	printer   *output.Printer
	heartbeat control.Heartbeat
	helpers   sync.WaitGroup // the goroutines that reach hosts
	over      chan struct{}  // closed when no more tasks will run

	started, paused bool
	extension       extension // the one that ends last
	verdict
	surveys
	hangWatch
	inputCredit chan struct{}
}

// A rank is what the coordinator knows of one.
type rank struct {
	host                 *host
	command              int // of its world
	joined, fenced, left bool
	exited               bool
	excused              bool     // from fences, having left or died
	condemned            bool     // its agent has been told to kill it
	reported             *Failure // what it said before it exited
	toldOfDeath          bool     // when it said so
	profile              []byte
}

func newJob(ctx context.Context, config Config) (*job, error) {
	config.Grace = cmp.Or(config.Grace, DefaultGrace)
	config.Silence = cmp.Or(config.Silence, DefaultSilence)
	config.HangAfter = cmp.Or(config.HangAfter, DefaultHangAfter)
	layout, err := newLayout(ctx, config)
	if err != nil {
		return nil, err
	}
	if layout.travels() {
		if err := agent.CheckDescriptorLimit(len(layout.sites), "hosts", descriptorsPerHost); err != nil {
			return nil, err
		}
	}
	j := &job{
		config: config, programs: map[source]*program.Program{}, stationOf: map[string]*station{}, births: map[registry.Asker]*birth{},
		tasks: mailbox.New[func()](), timers: map[*time.Timer]bool{}, heartbeat: control.NewHeartbeat(beatsPerLimit, config.Silence, config.HangAfter),
		openSurveys: control.Surveys[*host]{}, inputCredit: make(chan struct{}, inputWindow), over: make(chan struct{}),
	}
	rand.Read(j.secret[:])
	j.registry = registry.New(j.answer)
	var sources []source
	for _, p := range config.Programs {
		sources = append(sources, source{name: p.Args[0], dir: p.Dir})
	}
	if j.founders, err = j.addWorld(layout, config.Programs, sources); err != nil {
		return nil, err
	}
	for _, h := range layout.offered { // after the founders' own, whose numbers are their places in the layout
		j.station(h).listed = true
	}
	j.hosts, j.courier = j.founders.hosts, newCourier(config, j.programsOf(j.founders))
	return j, nil
}

func (j *job) run(ctx context.Context) *Failure {
	c := j.config
	j.printer = output.New(
		output.Options{Stdout: c.Stdout, Stderr: c.Stderr, Tag: c.TagOutput, Folder: c.OutputFolder, Alone: len(j.ranks) == 1},
		func(err error) { j.tasks.Put(func() { j.outputFailed(err) }) })
	go j.listen(ctx)

	lifetime, stop := context.WithCancel(context.WithoutCancel(ctx))
	j.lifetime = lifetime
	j.watchMachine()
	j.reachHosts(j.founders)
	for task := range j.tasks.All() {
		if task(); j.finished {
			break
		}
	}

	j.tasks.Close()
	close(j.over)
	for timer := range j.timers {
		timer.Stop()
	}
	for _, h := range j.hosts {
		h.orders.Close()
	}
	stop()
	j.printer.Abandon()
	agent.Within(helperLimit, j.helpers.Wait)
	return j.failure
}

// after runs a task later, unless the job is over by then.
func (j *job) after(delay time.Duration, task func()) {
	var timer *time.Timer
	timer = time.AfterFunc(delay, func() { j.tasks.Put(func() { delete(j.timers, timer); task() }) })
	j.timers[timer] = true
}

// say prints a message of the launcher's own, in order with the ranks' output.
func (j *job) say(format string, args ...any) {
	j.printer.Say("gorun: " + fmt.Sprintf(format, args...) + "\n")
}

func (j *job) orderAll(order control.Order) {
	for _, h := range j.hosts {
		h.orders.Put(order)
	}
}

func (j *job) orderAllForGood(order control.Order) {
	j.standingOrders = append(j.standingOrders, order)
	j.orderAll(order)
}
