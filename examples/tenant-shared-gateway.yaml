# A monthly budget on a gateway that the platform team runs, a peer, and a login
# for end users. The LanguageCluster must list team-search in gateway.tenants,
# and team-acme must list it in peerTenants.
apiVersion: agents.ctxmesh.ai/v1beta1
kind: Tenant
metadata:
  name: team-search
spec:
  namespaces:
    - search
  model:
    budgetUSD: "200.00"
    period: Monthly
    allowedModels: [gpt-4o-mini]
    languageCluster: shared-models
  peerTenants: [team-acme]
  endUserIdentity:
    enabled: true
    issuer: https://login.example.com
    clientId: search-chat
    scopes: [email]
    allowedHosts: [chat.example.com]
