# `make package` fills in the registry and the version.
apiVersion: meta.pkg.crossplane.io/v1
kind: Configuration
metadata:
  name: configuration-agentfold
  annotations:
    meta.crossplane.io/license: Apache-2.0
    meta.crossplane.io/description: >-
      Tenant and LanguageCluster: a fenced share of a cluster and a model budget
      that cannot be overspent. Apply the release's install bundle first.
spec:
  crossplane:
    # Earlier releases do not watch the objects that a function requires.
    version: ">=v2.4.0-0"
  dependsOn:
    - apiVersion: pkg.crossplane.io/v1
      kind: Provider
      package: ${REGISTRY}/provider-agentfold
      version: ${VERSION}
    - apiVersion: pkg.crossplane.io/v1
      kind: Function
      package: ${REGISTRY}/function-tenant
      version: ${VERSION}
    - apiVersion: pkg.crossplane.io/v1
      kind: Function
      package: ${REGISTRY}/function-languagecluster
      version: ${VERSION}
