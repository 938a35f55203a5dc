package languagecluster

import (
	langop "github.com/agentfold/agentfold/apis/langop/v1alpha1"
	"github.com/agentfold/agentfold/functions/internal/xr"
)

// finding is the state of one part of an XR, and becomes a condition.
type finding struct {
	phase           langop.Phase
	reason, message string
}

func fine(reason string) finding { return finding{phase: langop.PhaseReady, reason: reason} }

func pending(reason, message string) finding { return finding{langop.PhasePending, reason, message} }

func failed(reason, message string) finding { return finding{langop.PhaseFailed, reason, message} }

func (f finding) ok() bool { return f.phase == langop.PhaseReady }

var weight = map[langop.Phase]int{langop.PhasePending: 1, langop.PhaseFailed: 2}

// worst returns the first of the weightiest findings.
func worst(first finding, others ...finding) finding {
	for _, f := range others {
		if weight[f.phase] > weight[first.phase] {
			first = f
		}
	}
	return first
}

// note reports a part that the XR can be Ready without.
func (s *site) note(condition string, f finding) {
	if f.phase == langop.PhaseFailed {
		s.Warn(condition, false, f.reason, f.message)
		return
	}
	s.Condition(condition, f.ok(), f.reason, f.message)
}

// need reports a part that the XR is not Ready without.
func (s *site) need(condition string, f finding) {
	s.note(condition, f)
	s.unready = worst(s.unready, f)
}

// progress sums the pass up. Call it last.
func (s *site) progress() langop.Progress {
	clash := xr.Listing(s.Occupied(), "These exist and are not ours, so they are left alone: rename or delete them.")
	s.Trouble("NameConflict", "ObjectExists", clash)
	if clash != "" {
		s.unready = failed("ObjectExists", clash)
	}

	out := langop.Progress{ObservedGeneration: s.Composite().Generation(), Phase: langop.PhaseReady}
	if s.unready.phase != "" {
		s.NotReady()
		out.Phase, out.Message = s.unready.phase, s.unready.message
	}
	return out
}
