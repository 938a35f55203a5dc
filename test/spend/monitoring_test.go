package spend_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/agentfold/agentfold/gateway/config"
	"github.com/agentfold/agentfold/test/process"
	"github.com/agentfold/agentfold/test/tools"
)

const monitoring = "../../package/monitoring/"

func TestAlertsFireWhenTheyShould(t *testing.T) {
	t.Parallel()
	check(t, tools.Run(t.Context(), tools.Promtool, nil, "test", "rules", "testdata/alerts_test.yaml"))
}

func TestTheDashboardAndAlertsFindTheirMetrics(t *testing.T) {
	t.Parallel()
	g := serve(t, t.TempDir(), config.Config{Tenants: []config.Tenant{{Name: "acme", BudgetUSD: "5"}, {Name: "zero", BudgetUSD: "0"}}})
	call(t, g, "acme", "hello")
	call(t, g, "acme", "[[status=500]]")
	call(t, g, "zero", "hello")
	finds := scrape(t, strings.TrimPrefix(g.AdminURL, "http://"))

	text := must(os.ReadFile(monitoring + "dashboard.json"))
	var dashboard struct {
		Panels []struct{ Targets []struct{ Expr string } }
	}
	check(t, json.Unmarshal(text, &dashboard))
	var queries []string
	variables := strings.NewReplacer("$tenant", ".*", "$__rate_interval", "1m")
	for _, panel := range dashboard.Panels {
		for _, target := range panel.Targets {
			queries = append(queries, variables.Replace(target.Expr))
		}
	}
	selectors := regexp.MustCompile(`agentfold_\w+(\{code[^}]*\})?`).FindAllString(string(text)+string(must(os.ReadFile(monitoring+"alerts.yaml"))), -1)
	if len(queries) == 0 || len(selectors) == 0 {
		t.Fatal("found no queries")
	}
	for _, query := range append(queries, selectors...) {
		check(t, process.Poll(t.Context(), finds(query)))
	}
}

// scrape starts a Prometheus on one target. The probes that it returns succeed
// once a query has a result.
func scrape(t *testing.T, target string) func(query string) process.Probe {
	dir, address := t.TempDir(), must(process.FreeAddress())
	check(t, os.WriteFile(filepath.Join(dir, "prometheus.yml"),
		fmt.Appendf(nil, "scrape_configs: [{job_name: gateway, scrape_interval: 1s, static_configs: [{targets: [%q]}]}]", target), 0o600))
	prometheus, err := process.Serve(t.Context(), process.Command{
		Path: must(tools.Path(t.Context(), tools.Prometheus)), Args: []string{"--web.listen-address", address},
		Dir: dir, Log: filepath.Join(dir, "prometheus.log"),
	}, process.Responds("http://"+address+"/-/ready"))
	check(t, err)
	t.Cleanup(func() { prometheus.Kill() })

	return func(query string) process.Probe {
		return func(context.Context) error {
			reply, err := http.PostForm("http://"+address+"/api/v1/query", url.Values{"query": {query}})
			if err != nil {
				return err
			}
			defer reply.Body.Close()
			var answer struct {
				Error string
				Data  struct{ Result []json.RawMessage }
			}
			if err := json.NewDecoder(reply.Body).Decode(&answer); err != nil || len(answer.Data.Result) > 0 {
				return err
			}
			return fmt.Errorf("%s has no result %s", query, answer.Error)
		}
	}
}
