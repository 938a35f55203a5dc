apiVersion: meta.pkg.crossplane.io/v1
kind: Function
metadata:
  name: function-tenant
  annotations:
    meta.crossplane.io/license: Apache-2.0
    meta.crossplane.io/description: Composes a Tenant's quotas, isolation, keys and budget.
