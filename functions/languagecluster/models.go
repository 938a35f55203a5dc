package languagecluster

import (
	"fmt"
	"slices"

	langop "github.com/agentfold/agentfold/apis/langop/v1alpha1"
	"github.com/agentfold/agentfold/apis/names"
	platform "github.com/agentfold/agentfold/apis/platform/v1alpha1"
	"github.com/agentfold/agentfold/functions/internal/xr"
	"github.com/agentfold/agentfold/functions/languagecluster/litellm"
)

// models are a cluster's LanguageModels, in the order of their names.
type models struct {
	served []litellm.Model
	// generations has the generation of each served model, by object name.
	generations map[string]int64
	// names are what calls can give as their model.
	names []string
	// broken names each model that is left out.
	broken []string
}

// roster is what a cluster tells its models.
type roster struct {
	// Serving has, by object name, the generation that every gateway pod runs.
	Serving map[string]int64 `json:"serving,omitempty"`
	// Unpriced are the names that the gateway finds no price for.
	Unpriced []string `json:"unpriced,omitempty"`
}

func (c *cluster) readModels() models {
	out := models{generations: map[string]int64{}}
	for _, object := range c.List(kindModel, c.namespace) {
		if object.Terminating() {
			continue
		}
		model, translated, err := c.translateModel(object)
		if err != nil {
			out.broken = append(out.broken, object.Name())
			continue
		}
		out.served = append(out.served, translated)
		out.generations[model.Name] = object.Generation()
		out.names = append(out.names, litellm.Name(model.Name, model.Spec.ModelName))
	}
	slices.Sort(out.names)
	out.names = slices.Compact(out.names)
	return out
}

// translateModel is the one judge of a model, for its cluster and for its own status.
func (s *site) translateModel(object xr.Object) (*langop.LanguageModel, litellm.Model, error) {
	model := &langop.LanguageModel{}
	model.Name = object.Name()
	if err := object.Decode(&model.Spec, "spec"); err != nil {
		return model, litellm.Model{}, err
	}
	store := s.readSecrets(litellm.SecretNames(model.Spec)...)
	translated, err := litellm.Translate(model, store, s.settings.LiteLLMProviders)
	return model, translated, err
}

// reportModels publishes the roster. It changes once a rollout and not once an
// edit, which matters because each change reconciles every model.
func (c *cluster) reportModels(m models, live bool, ledger platform.AccessObservation) error {
	r := roster{Serving: m.generations}
	if !live {
		r = roster{}
		readNotice(c.Slot(xr.ConfigMap, c.namespace, names.ClusterModels).Observed, &r)
	}
	r.Unpriced = ledger.UnpricedModels

	state := fine("AllValid")
	if len(m.broken) > 0 {
		state = failed("ModelsLeftOut", xr.Listing(m.broken, fmt.Sprintf("These are not served; kubectl get languagemodels -n %s -o wide says why.", c.namespace)))
	}
	c.note("ModelsReady", state)
	c.status.Models = m.names
	return c.composeNotice(names.ClusterModels, r)
}
