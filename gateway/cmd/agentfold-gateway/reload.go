package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/agentfold/agentfold/gateway/config"
	"github.com/agentfold/agentfold/gateway/server"
)

// pollEvery lets a changed cap take effect within a second. Polling, unlike file
// events, also sees through the links that Kubernetes swaps under a ConfigMap.
const pollEvery = 200 * time.Millisecond

type configWatcher struct {
	path   string
	hangup chan os.Signal
	loaded stamp
}

// stamp tells versions of a file apart. That of a missing file is zero.
type stamp struct{ size, modified int64 }

func stampOf(path string) stamp {
	info, err := os.Stat(path)
	if err != nil {
		return stamp{}
	}
	return stamp{info.Size(), info.ModTime().UnixNano()}
}

// watchConfig is called before the file is first read, so that no change is missed.
func watchConfig(path string) *configWatcher {
	w := &configWatcher{path: path, hangup: make(chan os.Signal, 1), loaded: stampOf(path)}
	signal.Notify(w.hangup, syscall.SIGHUP)
	return w
}

// reload reads the file again on SIGHUP and when it changes, until ctx ends.
func (w *configWatcher) reload(ctx context.Context, g *server.Gateway) {
	ticks := time.Tick(pollEvery)
	for seen := w.loaded; ; {
		select {
		case <-ctx.Done():
			return
		case <-w.hangup:
			seen = stampOf(w.path)
		case <-ticks:
			// Half of a file can be a valid config that lacks a budget, so a
			// change must stand still before it counts.
			before := seen
			if seen = stampOf(w.path); seen == w.loaded || seen != before {
				continue
			}
		}
		w.loaded = seen
		// The gateway logs and counts a failure.
		_ = g.Reload(ctx, func() (*config.Settings, error) { return config.Load(w.path) })
	}
}
