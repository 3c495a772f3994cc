package revert_test

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"strings"
	"sync"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fieldwatch/fieldwatch/internal/cluster"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/revert"
	"github.com/fieldwatch/fieldwatch/internal/testing/testsize"
)

var seeds = flag.Uint64("seeds", 4, "how many stories to put every fault into")

// A fault strikes one request. The moment says whether the server has stored it by then, stores it later, or never does.
type fault struct {
	request int
	moment  string
	// kind is what the client meets. After an outage or a kill, it gets no further request through.
	kind string
}

var (
	moments    = []string{"before", "inside", "after"}
	faultKinds = []string{"error", "lost answer", "outage", "kill"}
)

// network stands between a revert and the API server.
type network struct {
	*story
	fault
	mutex    sync.Mutex
	requests int
	isDown   bool
	// late is a request that the server is still at work on.
	late func()
	// disk has the saved files as they were at a kill.
	disk string
}

func (n *network) RoundTrip(request *http.Request) (*http.Response, error) {
	n.mutex.Lock()
	defer n.mutex.Unlock()
	if n.isDown {
		return nil, errors.New("no route to host")
	}
	n.controllerWrites()
	if n.random.IntN(2) == 0 {
		n.finishLate()
	}
	if n.requests++; n.requests != n.request {
		return n.API.RoundTrip(request)
	}
	n.strike(request)
	if n.kind == "error" {
		return &http.Response{StatusCode: http.StatusInternalServerError, Body: http.NoBody, Request: request}, nil
	}
	return nil, errors.New("the connection was lost")
}

func (n *network) strike(request *http.Request) {
	copied := request.Clone(context.WithoutCancel(request.Context()))
	if request.GetBody != nil {
		copied.Body, _ = request.GetBody()
	}
	if n.moment != "before" {
		n.late = func() {
			response, err := n.API.RoundTrip(copied)
			require.NoError(n, cmp.Or(err, response.Body.Close()))
		}
	}
	if n.moment == "after" {
		n.finishLate()
	}
	n.isDown = n.kind == "outage" || n.kind == "kill"
	if n.kind == "kill" {
		n.disk = n.TempDir()
		require.NoError(n, os.CopyFS(n.disk, os.DirFS(n.dir)))
	}
}

func (n *network) finishLate() {
	if n.late != nil {
		n.late()
		n.late = nil
	}
}

// through runs a revert or an undo, and returns what it said, unless it was killed.
func (s *story) through(f fault, run func(revert.Writer)) (said []revert.Outcome, requests int) {
	n := &network{story: s, fault: f}
	config, heard := s.API.Config(), &listener{}
	config.Transport = startup{s.API, n}
	if client, err := cluster.Connect(config); err == nil {
		run(revert.Writer{Cluster: client, Observer: heard})
	}
	n.finishLate()
	if n.disk != "" {
		s.dir = n.disk
		return nil, n.requests
	}
	return heard.outcomes, n.requests
}

// startup keeps the many requests for each group's kinds away from the faults. They are all alike, and only read.
type startup struct{ direct, faulty http.RoundTripper }

func (s startup) RoundTrip(request *http.Request) (*http.Response, error) {
	if parts := strings.Split(request.URL.Path, "/"); len(parts) == 4 && parts[1] == "apis" {
		return s.direct.RoundTrip(request)
	}
	return s.faulty.RoundTrip(request)
}

// eachFault plays a story once without a fault, and then with each fault at each of the requests that it made.
func eachFault(t *testing.T, play func(s *story, f fault) (requests int)) {
	for seed := range testsize.Of(*seeds) {
		var requests int
		synctest.Test(t, func(t *testing.T) { requests = play(newStory(t, seed), fault{}) })
		require.Greater(t, requests, 4)
		for request := 1; request <= requests; request++ {
			for i, moment := range moments {
				for j, kind := range faultKinds {
					synctest.Test(t, func(t *testing.T) {
						s, f := newStory(t, seed), fault{request: request, moment: moment, kind: kind}
						s.about = fmt.Sprintf("%s, %+v", s.about, f)
						s.random = rand.New(rand.NewPCG(seed, uint64(100*request+10*i+j)))
						play(s, f)
					})
				}
			}
		}
	}
}

func TestAfterAnyFaultInARevertTheOutputIsTrueAndAnUndoRestoresAll(t *testing.T) {
	seen := map[revert.State]int{}
	eachFault(t, func(s *story, f fault) int {
		said, requests := s.revert(f)
		for _, outcome := range said {
			seen[outcome.State]++
			s.checkTruth(outcome, s.edited, s.reverted())
			assert.Equal(s, outcome.State != revert.Unchanged, s.folder() != "", "a folder is left only after a write: %s", s.about)
		}
		s.checkUndo()
		return requests
	})
	for _, state := range []revert.State{revert.Done, revert.Unchanged, revert.Halfway, revert.Unsure} {
		assert.Positive(t, seen[state], "no fault led to the state %d", state)
	}
}

func TestAfterAnyFaultInAnUndoTheOutputIsTrueAndAnotherRestoresAll(t *testing.T) {
	eachFault(t, func(s *story, f fault) int {
		s.revert(fault{})
		reverted := s.state()
		said, requests := s.undo(f)
		for _, outcome := range said {
			s.checkTruth(outcome, reverted, s.edited)
		}
		s.checkUndo()
		return requests
	})
}

func (s *story) checkTruth(outcome revert.Outcome, start, end objectState) {
	switch now := s.state(); outcome.State {
	case revert.Done, revert.NothingToDo:
		require.Equal(s, end, now, s.about)
	case revert.Unchanged:
		require.Equal(s, start, now, s.about)
	case revert.Halfway:
		require.Equal(s, end.values, now.values, s.about)
	}
}

// checkUndo has a rival edit a reverted field in a share of the stories. The undo must then name that field, and change nothing.
func (s *story) checkUndo() {
	if s.folder() == "" {
		require.Equal(s, s.edited, s.state(), "there is nothing to undo with: %s", s.about)
		return
	}
	wanted, named := s.edited, ""
	if s.random.IntN(4) == 0 {
		s.Edit("rival", s.manifest, s.rival.patch)
		wanted, named = s.state(), s.rival.path
	}
	for range 2 {
		said, _ := s.undo(fault{})
		require.Len(s, said, 1, s.about)
		require.Equal(s, named, said[0].Why.About, "%+v: %s", said, s.about)
		require.Equal(s, named == "", said[0].IsSuccess(), s.about)
		require.Equal(s, wanted, s.state(), s.about)
		s.checkControllersFields()
	}
}
