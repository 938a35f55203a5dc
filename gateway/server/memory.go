package server

import (
	"context"
	"math/bits"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"
)

// Buffers come in three sizes. Small ones are bounded by the number of open
// calls. The others wait for room in a lane, and no account can fill a lane; as
// there are two, slow uploads of huge files cannot hold up an agent's long prompt.
const (
	minSmall  = 4 << 10
	maxSmall  = 64 << 10
	maxMedium = 2 << 20
	// MaxBody is the largest request body, and the longest event in a stream.
	MaxBody = 32 << 20
)

// pools has buffers by the base-2 logarithm of their size, up to maxMedium.
var pools [22]sync.Pool

// buffer is memory on loan. The zero value has none.
type buffer struct {
	bytes  []byte
	pooled *[]byte
	// claims are what it counts against: an account's share, and a lane.
	claims [2]*semaphore.Weighted
}

// pooledBuffer returns at least size bytes, up to maxMedium, without counting them.
func pooledBuffer(size int) buffer {
	class := bits.Len(uint(max(size, minSmall) - 1))
	p, _ := pools[class].Get().(*[]byte)
	if p == nil {
		p = new(make([]byte, 1<<class))
	}
	return buffer{bytes: *p, pooled: p}
}

func (b *buffer) free() {
	if b.pooled != nil {
		pools[bits.Len(uint(len(b.bytes)-1))].Put(b.pooled)
	}
	for _, claim := range b.claims {
		if claim != nil {
			claim.Release(int64(len(b.bytes)))
		}
	}
	*b = buffer{}
}

// nextSize is the size to try for something that outgrew a buffer. Each step
// leads into another lane, so that nobody waits for room that it holds itself.
func nextSize(size int) int {
	switch {
	case size < maxSmall:
		return maxSmall
	case size < maxMedium:
		return maxMedium
	}
	return MaxBody
}

type lane struct {
	room   *semaphore.Weighted
	share  int64
	shares sync.Map // account id to *semaphore.Weighted
}

type memory struct{ medium, large lane }

func newMemory() *memory {
	return &memory{
		medium: lane{room: semaphore.NewWeighted(64 << 20), share: 16 << 20},
		large:  lane{room: semaphore.NewWeighted(2 * MaxBody), share: MaxBody},
	}
}

// get returns at least size bytes, or an error if there is no room in time.
func (m *memory) get(account string, size int, patience time.Duration) (buffer, error) {
	if size <= maxSmall {
		return pooledBuffer(size), nil
	}
	l := &m.large
	if size <= maxMedium {
		l, size = &m.medium, 1<<bits.Len(uint(size-1))
	}
	share, ok := l.shares.Load(account)
	if !ok {
		share, _ = l.shares.LoadOrStore(account, semaphore.NewWeighted(l.share))
	}
	claims := [...]*semaphore.Weighted{share.(*semaphore.Weighted), l.room}

	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	if err := claims[0].Acquire(ctx, int64(size)); err != nil {
		return buffer{}, err
	}
	if err := claims[1].Acquire(ctx, int64(size)); err != nil {
		claims[0].Release(int64(size))
		return buffer{}, err
	}
	if l == &m.large {
		return buffer{bytes: make([]byte, size), claims: claims}, nil
	}
	b := pooledBuffer(size)
	b.claims = claims
	return b, nil
}

// resize replaces b with a buffer of another size and the same first bytes.
func (c *call) resize(b *buffer, keep, size int) error {
	next, err := c.gateway.memory.get(c.caller.Account.ID, size, c.gateway.timeouts.Stall)
	if err != nil {
		return err
	}
	copy(next.bytes, b.bytes[:keep])
	b.free()
	*b = next
	return nil
}
