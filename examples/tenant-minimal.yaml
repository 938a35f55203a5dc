# Two namespaces that reach each other, and no other tenant.
apiVersion: agents.ctxmesh.ai/v1beta1
kind: Tenant
metadata:
  name: team-acme
spec:
  namespaces:
    - acme-prod
    - acme-staging
