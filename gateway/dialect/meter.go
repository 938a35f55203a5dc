package dialect

import (
	"github.com/agentfold/agentfold/gateway/jsonscan"
	"github.com/agentfold/agentfold/gateway/price"
)

// Meter reads a reply as it goes by: a whole one through Feed and End, a stream
// through Events. It can be reused, but not copied. Call Reset first.
type Meter struct {
	request *Request
	scan    jsonscan.Scanner
	skim    jsonscan.Skimmer
	inner   jsonscan.Scanner // for the skimmer's result

	counts  counts
	apart   price.Usage // tokens that are not in counts
	service price.Service
	// final is whether counts is the last word, and not a running total.
	final bool

	generated int64
	textAt    int // where in its event the latest text was
	served    bool
	failure   *Error
	ended     bool
}

// Reading is what a reply has shown so far.
type Reading struct {
	Usage price.Usage
	// Complete is whether Usage is the vendor's last word.
	Complete bool
	// Generated is the number of bytes of output that were seen.
	Generated int64
	// WritesUntold is whether plain input in Usage may have been cache writes.
	WritesUntold bool
	// Refused is a stream that held an error and no reply.
	Refused bool
}

var replyKeys = []string{"usage", "service_tier"}

// Reset starts on the reply to r.
func (m *Meter) Reset(r *Request) {
	*m = Meter{request: r, scan: m.scan, skim: m.skim, inner: m.inner, service: r.Demand.Service}
	m.resetSkimmer()
}

func (m *Meter) resetSkimmer() {
	counted := ""
	if m.request.openSearch {
		counted = searchItem
	}
	m.skim.Reset(replyKeys, counted)
}

// Feed takes the next piece of a reply that is one JSON object.
func (m *Meter) Feed(p []byte) {
	m.generated += int64(len(p))
	m.skim.Feed(p)
}

// End is called after the last Feed.
func (m *Meter) End() {
	m.readSkimmed()
	m.final = true
}

func (m *Meter) readSkimmed() {
	s := &m.inner
	s.Reset(m.skim.Object())
	for key := range s.Members() {
		if string(key) == "usage" {
			m.readUsage(s)
		} else {
			m.readTier(s)
		}
	}
	if s.Finish() != nil {
		m.counts = counts{}
	}
}

// readTier takes the tier that was served over the one that was asked for.
func (m *Meter) readTier(s *jsonscan.Scanner) {
	name, _ := s.Text()
	if tier, _ := tierOf(name); tier != price.Auto {
		m.service.Tier = tier
	}
}

// Ended reports whether a stream's last event has gone by.
func (m *Meter) Ended() bool { return m.ended }

// Failure returns the error that a stream has held, or nil.
func (m *Meter) Failure() *Error { return m.failure }

// Reading returns what the call has used, as far as is known.
func (m *Meter) Reading() Reading {
	c, d := &m.counts, m.request.Dialect
	r := Reading{
		Usage:     m.apart,
		Complete:  m.final && c.hasInput && (c.hasOutput || d.limitField == ""),
		Generated: m.generated,
		Refused:   m.failure != nil && !m.served,
	}
	r.WritesUntold = d.dropsCacheWrites && m.request.caches && !c.hasCacheWrite
	d.tokens(c, &r.Usage)
	r.Usage.Service = m.service
	r.Usage.Searches = max(m.skim.Count(), m.request.impliedSearches)
	if c.hasSearches {
		r.Usage.Searches = c.searches
	}
	return r
}
