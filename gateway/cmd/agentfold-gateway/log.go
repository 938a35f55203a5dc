package main

import (
	"bufio"
	"io"
	"sync"
	"time"
)

// logDelay is the longest that a line waits, and so what a crash can lose of the log.
const logDelay = 50 * time.Millisecond

// batchWriter joins log lines into few writes: a system call for each line
// would cost a busy gateway a tenth of its speed.
type batchWriter struct {
	mu     sync.Mutex
	buffer *bufio.Writer
	due    bool
}

func newBatchWriter(w io.Writer) *batchWriter {
	return &batchWriter{buffer: bufio.NewWriterSize(w, 32<<10)}
}

func (b *batchWriter) Write(line []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if !b.due {
		b.due = true
		time.AfterFunc(logDelay, b.flush)
	}
	if len(line) > b.buffer.Available() {
		// Lines stay whole.
		_ = b.buffer.Flush()
	}
	return b.buffer.Write(line)
}

func (b *batchWriter) flush() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.due = false
	_ = b.buffer.Flush()
}
