package tools

import (
	"context"
	"os"
	"path"
	"path/filepath"
)

// toolchain builds the pinned modules, which need a newer Go than ours. The go
// command fetches it.
const toolchain = "go1.27.3"

// lazyCollector trades the compiler's memory for time. It is no part of the
// build cache's keys.
const lazyCollector = "GOGC=400"

// A goModule is a folder beside this file whose go.mod names one tool.
type goModule string

func (m goModule) provide(ctx context.Context, program string) (string, error) {
	module, err := m.dir()
	if err != nil {
		return "", err
	}
	pin, err := os.ReadFile(filepath.Join(module, "go.mod"))
	if err != nil {
		return "", err
	}
	doing := "Building " + string(m) + " from source, which takes a few minutes"
	dir, err := cached(string(m), toolchain+string(pin), doing, func(dir string) error {
		return run(ctx, module, moduleEnv(), "go", "build", "-o", filepath.Join(dir, program), "tool")
	})
	return filepath.Join(dir, program), err
}

func (m goModule) dir() (string, error) {
	root, err := Root()
	return filepath.Join(root, "test", "tools", string(m)), err
}

// moduleEnv overrides the caller's flags, so that every caller fills one build cache.
func moduleEnv() []string {
	return []string{"CGO_ENABLED=0", "GOTOOLCHAIN=" + toolchain, "GOFLAGS=-buildvcs=false", lazyCollector}
}

// Own is the main package in the given folder of the checkout.
func Own(folder string) Tool { return Tool{path.Base(folder), own(folder)} }

type own string

func (o own) provide(ctx context.Context, program string) (string, error) {
	root, err := Root()
	if err != nil {
		return "", err
	}
	dir := filepath.Join(root, ".local", "build")
	out := filepath.Join(dir, program)
	// Linking on the same file system lets go replace the program by a rename,
	// which is safe while another process runs it.
	env := []string{"CGO_ENABLED=0", "GOTMPDIR=" + dir, lazyCollector}
	return out, locked(out+".lock", func() error {
		return run(ctx, root, env, "go", "build", "-trimpath", "-buildvcs=false", "-ldflags=-w", "-o", out, "./"+string(o))
	})
}
