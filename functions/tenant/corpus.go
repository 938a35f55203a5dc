package tenant

import (
	"fmt"

	"k8s.io/apimachinery/pkg/api/resource"

	agents "github.com/agentfold/agentfold/apis/agents/v1beta1"
	platform "github.com/agentfold/agentfold/apis/platform/v1alpha1"
	"github.com/agentfold/agentfold/functions/internal/xr"
)

// maxBytes, 8 PiB, is the largest integer that survives Crossplane's protocol,
// where every number is a float.
const maxBytes = 1 << 53

// corpus is the size of a tenant's KnowledgeBases. It is zero without a cap.
type corpus struct {
	bytes *int64
	// limit is what the gateway checks uploads against.
	limit *platform.Corpus
	full  bool
}

// measureCorpus sums the members' KnowledgeBases and reports on the caps.
func measureCorpus(p *xr.Pass, t *tenant, members []namespace) corpus {
	var c corpus
	var total int64
	if t.softCorpus != nil || t.hardCorpus != nil {
		if p.Installed(platform.KnowledgeBase) {
			total = sumSizes(p, members)
		}
		c.bytes = &total
	}
	if t.hardCorpus != nil {
		c.limit = &platform.Corpus{Bytes: total, HardCapBytes: inBytes(t.hardCorpus)}
		c.full = total >= c.limit.HardCapBytes
	}

	var soft, hard string
	if t.softCorpus != nil && total > inBytes(t.softCorpus) {
		soft = fmt.Sprintf("The corpus is over its soft cap of %s. Nothing is blocked.", t.softCorpus)
	}
	if c.full {
		hard = fmt.Sprintf("The corpus has reached its hard cap of %s, so it cannot grow. Shrink it, or raise spec.storage.corpusBytesHardCap.", t.hardCorpus)
	}
	p.Trouble(agents.ConditionStorageSoftCapExceeded, "CorpusBytesExceedSoftCap", soft)
	p.Trouble(agents.ConditionStorageHardCapExceeded, "CorpusBytesReachedHardCap", hard)
	return c
}

func sumSizes(p *xr.Pass, members []namespace) (total int64) {
	for _, m := range members {
		for _, base := range p.List(platform.KnowledgeBase, m.name) {
			// A negative size would hide the others.
			size := min(max(base.Int("status", "sizeBytes"), 0), maxBytes)
			total = min(total+size, maxBytes)
		}
	}
	return total
}

func inBytes(q *resource.Quantity) int64 {
	if q.CmpInt64(maxBytes) > 0 {
		return maxBytes
	}
	return q.Value()
}
