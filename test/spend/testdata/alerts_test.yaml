# For promtool test rules. Each alert has a series that fires it, and one that must not.
rule_files: [../../../package/monitoring/alerts.yaml]
tests:
  - interval: 1m
    input_series:
      - {series: 'agentfold_gateway_budget_usd{tenant="low", instance="a"}', values: 100x30}
      - {series: 'agentfold_gateway_spent_usd{tenant="low", instance="a"}', values: 80x30}
      - {series: 'agentfold_gateway_budget_usd{tenant="fine", instance="a"}', values: 100x30}
      - {series: 'agentfold_gateway_spent_usd{tenant="fine", instance="a"}', values: 45x30}
      - {series: 'agentfold_gateway_budget_usd{tenant="fine", instance="b"}', values: 100x30}
      - {series: 'agentfold_gateway_spent_usd{tenant="fine", instance="b"}', values: 45x30}
      - {series: 'agentfold_gateway_budget_usd{tenant="zero", instance="a"}', values: 0x30}
      - {series: 'agentfold_gateway_spent_usd{tenant="zero", instance="a"}', values: 5x30}

      - {series: 'agentfold_gateway_refusals_total{tenant="again", code="budget_exceeded"}', values: 1+1x30}
      - {series: 'agentfold_gateway_refusals_total{tenant="once", code="budget_exceeded"}', values: _x25 1x5}
      - {series: 'agentfold_gateway_refusals_total{tenant="earlier", code="budget_exceeded"}', values: 7x30}
      - {series: 'agentfold_gateway_refusals_total{tenant="fine", code="rate_limited"}', values: 1+1x30}

      - {series: 'agentfold_gateway_ledger_up{instance="a"}', values: 1x20 0x10}
      - {series: 'agentfold_gateway_ledger_up{instance="b"}', values: 1x30}
      - {series: 'agentfold_gateway_config_valid{instance="a"}', values: 1x30}
      - {series: 'agentfold_gateway_config_valid{instance="b"}', values: 0x30}

      - {series: 'agentfold_gateway_call_duration_seconds_count{model="broken"}', values: 0+10x30}
      - {series: 'agentfold_gateway_failures_total{model="broken", code="upstream_error"}', values: 0+2x30}
      - {series: 'agentfold_gateway_call_duration_seconds_count{model="slow"}', values: 0+10x30}
      - {series: 'agentfold_gateway_failures_total{model="slow", code="caller_left"}', values: 0+5x30}

      - {series: 'agentfold_gateway_overruns_total{model="wordy"}', values: 0x20 1x10}
      - {series: 'agentfold_gateway_overruns_total{model="slow"}', values: 0x30}

      - {series: 'agentfold_gateway_spend_usd_total{tenant="hasty"}', values: 0+1x30}
      - {series: 'agentfold_gateway_estimated_spend_usd_total{tenant="hasty"}', values: 0+0.5x30}
      - {series: 'agentfold_gateway_spend_usd_total{tenant="tiny"}', values: 0+0.001x30}
      - {series: 'agentfold_gateway_estimated_spend_usd_total{tenant="tiny"}', values: 0+0.001x30}
    promql_expr_test:
      - expr: sum without (__name__, alertstate, severity) (ALERTS{alertstate="firing"})
        eval_time: 30m
        exp_samples:
          - {value: 1, labels: '{alertname="AgentfoldBudgetNearlySpent", tenant="low"}'}
          - {value: 1, labels: '{alertname="AgentfoldBudgetRefusingCalls", tenant="again"}'}
          - {value: 1, labels: '{alertname="AgentfoldBudgetRefusingCalls", tenant="once"}'}
          - {value: 1, labels: '{alertname="AgentfoldLedgerDown", instance="a"}'}
          - {value: 1, labels: '{alertname="AgentfoldConfigRefused", instance="b"}'}
          - {value: 1, labels: '{alertname="AgentfoldCallsFailing", model="broken"}'}
          - {value: 1, labels: '{alertname="AgentfoldVendorOverran", model="wordy"}'}
          - {value: 1, labels: '{alertname="AgentfoldSpendIsEstimated", tenant="hasty"}'}
