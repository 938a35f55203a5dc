package xr

import (
	"encoding/json"
	"errors"
	"fmt"

	strictjson "sigs.k8s.io/json"

	"github.com/agentfold/agentfold/apis/names"
	"github.com/agentfold/agentfold/apis/settings"
)

// Settings returns the function's input with the platform's EnvironmentConfig
// laid over it. A setting that is misspelt is an error, since ignoring it could
// lift a ceiling.
func (p *Pass) Settings() (settings.Settings, error) {
	var s settings.Settings
	if p.req.GetInput() == nil {
		return s, errors.New("the Composition's step has no input: copy it from Agentfold's own Composition")
	}
	merged := p.req.GetInput().AsMap()
	overlay(merged, p.Get(environmentConfig, "", names.EnvironmentConfig).at([]string{"data"}).GetStructValue().AsMap())

	text, err := json.Marshal(merged)
	if err != nil {
		return s, fmt.Errorf("cannot read the settings: %w", err)
	}
	unknown, err := strictjson.UnmarshalStrict(text, &s)
	if err := errors.Join(append(unknown, err, s.Validate())...); err != nil {
		return s, fmt.Errorf("correct the data of EnvironmentConfig %s: %w", names.EnvironmentConfig, err)
	}
	return s, nil
}

func overlay(base, over map[string]any) {
	for name, value := range over {
		inner, isObject := value.(map[string]any)
		if under, ok := base[name].(map[string]any); ok && isObject {
			overlay(under, inner)
		} else {
			base[name] = value
		}
	}
}
