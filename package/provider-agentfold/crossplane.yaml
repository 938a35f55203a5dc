apiVersion: meta.pkg.crossplane.io/v1
kind: Provider
metadata:
  name: provider-agentfold
  annotations:
    meta.crossplane.io/license: Apache-2.0
    meta.crossplane.io/description: Labels namespaces without owning them, and keeps budgets in the ledger.
