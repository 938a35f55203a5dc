// Command function-languagecluster is the composition function behind
// LanguageCluster and the kinds that live in one.
package main

import (
	"github.com/agentfold/agentfold/functions/internal/xr"
	"github.com/agentfold/agentfold/functions/languagecluster"
)

var version string

func main() {
	xr.Main("Composes Agentfold's LanguageClusters, and their models, agents, tools and personas.", version, languagecluster.Compose)
}
