apiVersion: apiextensions.crossplane.io/v1
kind: Composition
metadata:
  name: teams.platform.example.com
spec:
  compositeTypeRef: {apiVersion: platform.example.com/v1, kind: Team}
  mode: Pipeline
  pipeline:
    - step: compose
      functionRef: {name: function-go-templating}
      input:
        apiVersion: gotemplating.fn.crossplane.io/v1beta1
        kind: GoTemplate
        source: Inline
        inline:
          template: |
            {{- $team := .observed.composite.resource }}
            {{- $large := eq $team.spec.size "large" }}
            {{- $observed := .observed.resources | default dict }}
            ---
            apiVersion: langop.io/v1alpha1
            kind: LanguageCluster
            metadata:
              name: {{ $team.metadata.name | quote }}
              annotations:
                gotemplating.fn.crossplane.io/composition-resource-name: cluster
                gotemplating.fn.crossplane.io/ready: {{ (getResourceCondition "Ready" (get $observed "cluster" | default dict)).Status | quote }}
            spec:
              capacity:
                maxAgents: {{ ternary 50 5 $large }}
            ---
            apiVersion: agents.ctxmesh.ai/v1beta1
            kind: Tenant
            metadata:
              name: {{ $team.metadata.name | quote }}
              annotations:
                gotemplating.fn.crossplane.io/composition-resource-name: tenant
                gotemplating.fn.crossplane.io/ready: {{ (getResourceCondition "Ready" (get $observed "tenant" | default dict)).Status | quote }}
            spec:
              namespaces: [{{ $team.metadata.name | quote }}]
              model:
                budgetUSD: {{ ternary "5000.00" "200.00" $large | quote }}
                period: Monthly
