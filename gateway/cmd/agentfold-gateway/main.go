// Command agentfold-gateway keeps model calls within their tenants' budgets.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/alecthomas/kong"

	release "github.com/agentfold/agentfold/gateway/version"
)

// version is set by the linker.
var version string

type cli struct {
	Version kong.VersionFlag `help:"Print the version."`

	Serve serveCommand `cmd:"" help:"Serve model calls."`
	Check checkCommand `cmd:"" help:"Check a config file and the variables that it names, without connecting to anything."`
}

// configFlag is the flag that every command has.
type configFlag struct {
	Config string `short:"c" default:"gateway.yaml" placeholder:"FILE" help:"The config file (default: ${default})."`
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// A second signal ends the process at once.
	context.AfterFunc(ctx, stop)
	command := kong.Parse(&cli{},
		kong.Name("agentfold-gateway"),
		kong.Description("A gateway to model APIs that admits a call only if its greatest possible cost fits the budget."),
		kong.Vars{"version": release.Of(version)},
		kong.BindTo(ctx, (*context.Context)(nil)),
		kong.ShortUsageOnError(),
	)
	command.FatalIfErrorf(command.Run())
}
