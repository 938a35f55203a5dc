# Prometheus alerts for Agentfold's gateways. Every replica reports a tenant's
# whole budget and spend, hence max; its counters are its own, hence sum.
groups:
  - name: agentfold
    rules:
      - alert: AgentfoldBudgetNearlySpent
        expr: max by (tenant) (agentfold_gateway_spent_usd / (agentfold_gateway_budget_usd > 0)) >= 0.8
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.tenant }} has spent {{ $value | humanizePercentage }} of its budget"
          description: The gateway's /spend page says when it will run out.

      # A counter appears with its first count, which increase alone would miss.
      - alert: AgentfoldBudgetRefusingCalls
        expr: |
          sum by (tenant) (
            increase(agentfold_gateway_refusals_total{code="budget_exceeded"}[10m]) > 0
            or agentfold_gateway_refusals_total{code="budget_exceeded"} unless agentfold_gateway_refusals_total offset 10m
          )
        labels: {severity: warning}
        annotations:
          summary: "Calls of {{ $labels.tenant }} get 402"
          description: Raise its budgetUSD, post a credit, or wait for its next period.

      - alert: AgentfoldLedgerDown
        expr: agentfold_gateway_ledger_up == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} cannot reach the ledger, and refuses every call"
          description: Look at Valkey, and at the ProviderConfig's conditions.

      - alert: AgentfoldCallsFailing
        expr: |
          sum by (model) (rate(agentfold_gateway_failures_total{code!="caller_left"}[5m]))
            / sum by (model) (rate(agentfold_gateway_call_duration_seconds_count[5m])) > 0.1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value | humanizePercentage }} of calls to {{ $labels.model }} fail"
          description: The gateway's log has each call's code, and LiteLLM's has the vendor's answer.

      - alert: AgentfoldVendorOverran
        expr: sum by (model) (increase(agentfold_gateway_overruns_total[1h])) > 0
        labels: {severity: warning}
        annotations:
          summary: "Calls to {{ $labels.model }} cost more than was held for them"
          description: Its server ignores output limits, or its maxInputTokens is too low. A budget can be passed by the difference.

      - alert: AgentfoldSpendIsEstimated
        expr: |
          sum by (tenant) (increase(agentfold_gateway_estimated_spend_usd_total[1h]))
            / (sum by (tenant) (increase(agentfold_gateway_spend_usd_total[1h])) > 1) > 0.1
        for: 15m
        labels: {severity: info}
        annotations:
          summary: "{{ $value | humanizePercentage }} of what {{ $labels.tenant }} is charged is estimated"
          description: Its callers hang up early, or its models report no usage. Estimates err upward.

      - alert: AgentfoldConfigRefused
        expr: agentfold_gateway_config_valid == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} refused its new config, and would not start again"
          description: Its log names the field. It serves on with the old config.
