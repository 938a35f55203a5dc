apiVersion: meta.pkg.crossplane.io/v1
kind: Function
metadata:
  name: function-languagecluster
  annotations:
    meta.crossplane.io/license: Apache-2.0
    meta.crossplane.io/description: Composes a LanguageCluster and its models, agents, tools and personas.
