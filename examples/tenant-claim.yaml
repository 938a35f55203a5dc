# A team fences its own namespace. The tenant's id is research.agents.
apiVersion: agents.ctxmesh.ai/v1beta1
kind: TenantClaim
metadata:
  name: agents
  namespace: research
spec:
  model:
    budgetUSD: "50.00"
    period: Monthly
