package main

import (
	"errors"
	"os"
	"os/signal"
	"syscall"
)

// How a plan's programs are started, if not simply when their files are in place.
const (
	// Their command starts a parent, once, and they are forked from that.
	byForking = "fork"

	// They may be started ahead, since they read a byte from their report socket before any file.
	byWaiting = "wait"
)

// A container is all that outlives an execution.
type container struct {
	host       *line
	childEnded chan os.Signal

	parent  *parent
	session *session

	// The programs that were started ahead, or why they could not be, and the plan for their successors.
	waiting    *cast
	notWaiting error
	nextToWait *plan

	// The processes that no execution ends: the supervisor, and the fork parent.
	residents map[int]bool

	// Every user so far, and every folder that one of them can write to.
	users    map[int]bool
	writable map[string]bool

	enginesSockets int64
}

// A cast is the started programs of one execution.
type cast struct {
	candidate *child
	tests     *child
	wire      *os.File // the candidate's end

	// The deaths that the fork parent reports, or nil.
	forked <-chan death
}

func newContainer(host *line) *container {
	c := &container{
		host:       host,
		childEnded: make(chan os.Signal, 1),
		residents:  map[int]bool{os.Getpid(): true},
		users:      map[int]bool{},
		writable:   openToAll("/proc/mounts"),

		enginesSockets: heldFromOutside("/proc/net/netlink"),
	}

	signal.Notify(c.childEnded, syscall.SIGCHLD)
	return c
}

// standBy starts whatever a plan allows before there is a check. An error comes up again then.
func (c *container) standBy(p plan) {
	if c.admit(&p) != nil {
		return
	}

	if p.Start == byWaiting {
		c.waiting, c.notWaiting = c.launch(p)
	}
	if p.Start == byMessages {
		_ = c.prepareSession(p)
	}
}

// scrubAndReport comes after a check's ending has been sent, so that nothing here can change a verdict.
func (c *container) scrubAndReport(check string, isSwitching bool) {
	isClean := c.scrub()
	c.host.send(message{Check: check, Type: "scrubbed", Clean: isClean}, nil)

	if isClean && !isSwitching && c.nextToWait != nil {
		c.standBy(*c.nextToWait)
	}
}

// admit finds a plan's programs, opens their folders to them, and starts their parent.
func (c *container) admit(p *plan) (err error) {
	for _, each := range []*program{&p.Candidate, p.Tests} {
		if each == nil {
			continue
		}
		if err := each.locate(); err != nil {
			return err
		}
		if c.users[each.User] {
			continue
		}
		if err := grant(*each); err != nil {
			return err
		}

		c.users[each.User] = true
		c.writable[each.Folder], c.writable[each.Temp] = true, true
	}

	if p.Start == byForking && c.parent == nil {
		c.parent, err = startParent(p.Candidate, p.ManyForks)
	}
	return err
}

// awaitParent keeps the parent's own start off the clock, and ahead of any file that it might import.
func (c *container) awaitParent() error {
	if c.parent == nil || c.parent.isReady {
		return nil
	}
	if c.parent.hear().Type != "ready" {
		return errParentLost
	}

	// An image's interpreter may be a wrapper, which stays beside the real one.
	others, _ := processes("/proc", c.residents)
	for _, pid := range others {
		c.residents[pid] = true
	}

	c.parent.isReady = true
	return nil
}

// isVacant tells whether only the residents are left.
func (c *container) isVacant() bool {
	others, isWhole := processes("/proc", c.residents)
	return isWhole && len(others) == 0
}

// start returns a plan's programs, running. Their files must be in place.
func (c *container) start(p plan) (started *cast, err error) {
	started, c.waiting = c.waiting, nil

	if started == nil {
		started, err = c.launch(p)
	} else if p.Start != byWaiting || (p.Tests == nil) != (started.tests == nil) {
		err = errors.New("other programs are waiting than the plan's")
	}

	if err == nil && p.Start == byWaiting {
		c.nextToWait = &p

		for _, each := range started.children() {
			_, _ = each.report.Write([]byte{0})
		}
	}

	return started, err
}

func (c *container) launch(p plan) (*cast, error) {
	started := &cast{}
	var err error

	if p.Tests != nil {
		pair, err := socketPair(syscall.SOCK_STREAM)
		if err != nil {
			return nil, err
		}

		started.wire = os.NewFile(uintptr(pair[0]), "wire")
		theirs := os.NewFile(uintptr(pair[1]), "wire")
		defer theirs.Close()

		if started.tests, err = newChild("tests", *p.Tests, false, nil, theirs); err != nil {
			return nil, err
		}
	}

	fourth := started.wire
	if fourth == nil {
		fourth = p.cache
	}

	started.candidate, err = newChild("candidate", p.Candidate, p.Input == fromStream, p.inputFile, fourth)
	if err != nil {
		return nil, err
	}

	if p.Start == byForking {
		started.forked, err = c.parent.fork(started.children())
		return started, err
	}

	if started.tests != nil {
		if err := started.tests.spawn(); err != nil {
			return nil, err
		}
	}
	return started, firstToBeKilled(started.candidate.spawn)
}

// children lists the tests first, so that the candidate cannot use up the processes before them.
func (c *cast) children() []*child {
	if c.tests == nil {
		return []*child{c.candidate}
	}

	return []*child{c.tests, c.candidate}
}
