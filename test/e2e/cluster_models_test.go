package e2e

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	langop "github.com/agentfold/agentfold/apis/langop/v1alpha1"
	"github.com/agentfold/agentfold/apis/names"
	"github.com/agentfold/agentfold/test/kubelet"
	"github.com/agentfold/agentfold/test/modelvendor"
)

const langopPrices = `, prices: {inputUSDPerMillion: "1", outputUSDPerMillion: "2"}`

// langopVendor readies a namespace whose pods really run, with the model
// "small" of a stand-in vendor. It returns the spec of such a model, less its name.
func langopVendor(t *testing.T, namespace string) (*modelvendor.Vendor, string) {
	t.Helper()
	vendor, err := modelvendor.Start(modelvendor.Options{})
	must(t, err)
	t.Cleanup(vendor.Close)
	plane.Kubelet.SetMode(namespace, kubelet.Run)
	createNamespace(t, namespace)
	t.Cleanup(func() {
		_, _ = plane.Kubectl(context.Background(), "", "delete", "languagecluster", namespace, "--wait=false")
	})

	spec := fmt.Sprintf("provider: openai, endpoint: %q, maxOutputTokens: 100000, apiKeySecretRef: {name: vendor}", vendor.URL)
	langopSecret(t, namespace, "vendor", "first-key")
	apply(t, langopManifest("Model", namespace, "small", spec+langopPrices+", modelName: small"))
	return vendor, spec
}

// langopChat calls a cluster's gateway, and returns the reply if that is a 200.
func langopChat(ctx context.Context, namespace, credential, model, prompt string, stream bool) (io.ReadCloser, error) {
	body := fmt.Sprintf(`{"model": %q, "stream": %t, "messages": [{"role": "user", "content": %q}]}`, model, stream, prompt)
	url := "http://" + plane.Kubelet.ServiceAddress(namespace, names.Gateway, names.GatewayPort) + "/v1/chat/completions"
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, url, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	req.Header = http.Header{"Authorization": {"Bearer " + credential}, "Content-Type": {"application/json"}}
	rsp, err := http.DefaultClient.Do(req)
	if err != nil {
		return nil, err
	}
	if rsp.StatusCode != http.StatusOK {
		defer rsp.Body.Close()
		reply, _ := io.ReadAll(rsp.Body)
		return nil, fmt.Errorf("%d: %s", rsp.StatusCode, reply)
	}
	return rsp.Body, nil
}

func langopCall(ctx context.Context, namespace, credential, model string) error {
	reply, err := langopChat(ctx, namespace, credential, model, "hello", false)
	if err != nil {
		return err
	}
	defer reply.Close()
	_, err = io.Copy(io.Discard, reply)
	return err
}

func TestClusterChangesModelsAndKeysWithNoFailedCall(t *testing.T) {
	t.Parallel()
	const name = "models"
	ctx := t.Context()
	vendor, spec := langopVendor(t, name)
	langopCluster(t, name, "")
	waitReady(t, langop.LanguageModelKind, name, "small")
	key := string(get[corev1.Secret](t, name, names.GatewayKey).Data[names.SecretKeyAPIKey])
	eventually(t, func() error { return langopCall(ctx, name, key, "small") })

	// One caller keeps calling, and another's stream is open when its pod is replaced.
	calling, stop := context.WithCancel(ctx)
	defer stop()
	failure := make(chan error, 1)
	go func() {
		var err error
		for ; err == nil && calling.Err() == nil; time.Sleep(100 * time.Millisecond) {
			err = langopCall(ctx, name, key, "small")
		}
		failure <- err
	}()
	stream, err := langopChat(ctx, name, key, "small", "[[tokens=45&pause=1s]]", true)
	must(t, err)
	defer stream.Close()

	apply(t, langopManifest("Model", name, "broken", spec+`, modelName: broken, params: {user: os.environ/LITELLM_MASTER_KEY}`))
	apply(t, langopManifest("Model", name, "unpriced", spec+", modelName: not-on-the-list"))
	waitReady(t, langop.LanguageModelKind, name, "unpriced")
	eventually(t, func() error { return langopCall(ctx, name, key, "not-on-the-list") })
	langopReason(t, "Model", name, "broken", "Served", "InvalidSetting")

	langopSecret(t, name, "vendor", "second-key")
	eventually(t, func() error {
		if got := vendor.Last().Header.Get("Authorization"); got != "Bearer second-key" {
			return fmt.Errorf("the vendor still gets %s", got)
		}
		return nil
	})
	if events, err := io.ReadAll(stream); err != nil || strings.Count(string(events), `"content"`) < 45 || !strings.Contains(string(events), "[DONE]") {
		t.Errorf("the stream was cut (%v):\n%s", err, events)
	}
	eventually(t, func() error {
		var pods corev1.PodList
		if err := plane.Client.List(ctx, &pods, client.InNamespace(name)); err != nil || len(pods.Items) != 1 {
			return fmt.Errorf("there are %d pods (%w)", len(pods.Items), err)
		}
		return nil
	})
	stop()
	must(t, <-failure)

	langopReason(t, "Model", name, "unpriced", "Priced", "NoPrice")
	waitFor(t, "", name, func(c *langop.LanguageCluster) error {
		if s := c.Status; !slices.Equal(s.Models, []string{"not-on-the-list", "small"}) || s.SpendByModel["small"] == "" || s.SpentUSD != s.SpendByModel["small"] {
			return fmt.Errorf("the status is %+v", s)
		}
		return nil
	})
}
