package languagecluster

import (
	"errors"
	"slices"

	langop "github.com/agentfold/agentfold/apis/langop/v1alpha1"
	"github.com/agentfold/agentfold/apis/names"
	"github.com/agentfold/agentfold/functions/internal/xr"
	"github.com/agentfold/agentfold/functions/languagecluster/litellm"
	"github.com/agentfold/agentfold/functions/languagecluster/secrets"
)

// composeModel composes nothing: the cluster reads the model. It only reports.
func composeModel(s *site) error {
	model, _, err := s.translateModel(s.Composite())
	inCluster := s.findCluster()
	var r roster
	readNotice(s.Get(xr.ConfigMap, s.namespace, names.ClusterModels), &r)

	served := fine("Serving")
	switch {
	case errors.Is(err, secrets.ErrMissing):
		served = failed("SecretMissing", err.Error())
	case err != nil:
		served = failed("InvalidSetting", err.Error())
	case !inCluster.ok():
		served = inCluster
	case !s.Offline() && r.Serving[model.Name] != s.Composite().Generation():
		served = pending("RollingOut", "Waiting for the gateway to start with this model. If this lasts, see the cluster's GatewayReady condition.")
	}
	s.need("Served", served)

	status := langop.LanguageModelStatus{Progress: s.progress()}
	priced := price(model, r)
	s.note("Priced", priced)
	if status.Message == "" {
		status.Message = priced.message
	}
	s.SetStatus(&status)
	return nil
}

// price does not bear on Ready: an account with no budget can call an unpriced model.
func price(model *langop.LanguageModel, r roster) finding {
	const remedy = `: set spec.prices, where "0" is free.`
	switch {
	case model.Spec.Prices != nil:
		return fine("OwnPrices")
	case slices.Contains(r.Unpriced, litellm.Name(model.Name, model.Spec.ModelName)):
		return failed("NoPrice", "LiteLLM's list has no price for this model, so a budget refuses calls to it"+remedy)
	case litellm.SelfHosted(model.Spec):
		return failed("NoPrice", "This server's prices are unknown. A budget refuses calls to it, or charges another vendor's price for the same name"+remedy)
	}
	return fine("ListPrices")
}
