package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"
)

// bench is the settings of a run, and the things that the present suite started.
type bench struct {
	rounds   int
	round    time.Duration
	only     *regexp.Regexp
	profiles string

	root     string
	cleanups []func()
}

// run runs a suite, and then stops and removes whatever it left.
func (b *bench) run(ctx context.Context, s suite) (err error) {
	if b.root, err = os.MkdirTemp("", "agentfold-bench-"); err != nil {
		return err
	}
	defer func() {
		for _, cleanup := range slices.Backward(b.cleanups) {
			cleanup()
		}
		b.cleanups = nil
		os.RemoveAll(b.root)
	}()
	return s.run(ctx, b)
}

// cleanup has f called when the suite ends.
func (b *bench) cleanup(f func()) { b.cleanups = append(b.cleanups, f) }

// dir returns a new folder that lasts as long as the suite.
func (b *bench) dir() (string, error) { return os.MkdirTemp(b.root, "") }

// wants reports whether a case is to be run, and if so says that it begins.
func (b *bench) wants(title string) bool {
	if !b.only.MatchString(title) {
		return false
	}
	fmt.Fprintln(os.Stderr, "Measuring:", title)
	return true
}

// alternate measures every contender once in each round, so that a slow spell of
// the machine falls on all alike. Round zero warms up and is not kept. The result
// has each contender's samples.
func alternate[C, S any](b *bench, contenders []C, measure func(c C, warmUp bool) (S, error)) ([][]S, error) {
	samples := make([][]S, len(contenders))
	for round := range 1 + b.rounds {
		for i, c := range contenders {
			sample, err := measure(c, round == 0)
			if err != nil {
				return nil, err
			}
			if round > 0 {
				samples[i] = append(samples[i], sample)
			}
		}
	}
	return samples, nil
}

// median returns the middle value of one figure of some samples.
func median[S any, V cmp.Ordered](samples []S, figure func(S) V) V {
	values := make([]V, len(samples))
	for i, s := range samples {
		values[i] = figure(s)
	}
	slices.Sort(values)
	return values[len(values)/2]
}

// table is a Markdown table whose first column is text and whose others are figures.
type table struct {
	title   string
	columns []string
	rows    [][]string
}

func newTable(title string, columns ...string) *table { return &table{title: title, columns: columns} }

// add takes the cells as one format, with | between them.
func (t *table) add(format string, args ...any) {
	t.rows = append(t.rows, strings.Split(fmt.Sprintf(format, args...), "|"))
}

func (t *table) print() {
	if len(t.rows) == 0 {
		return
	}
	fmt.Printf("### %s\n\n| %s |\n|---%s|\n", t.title, strings.Join(t.columns, " | "), strings.Repeat("|--:", len(t.columns)-1))
	for _, row := range t.rows {
		fmt.Printf("| %s |\n", strings.Join(row, " | "))
	}
	fmt.Println()
}
