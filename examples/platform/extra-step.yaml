# A pipeline step that adds to what Agentfold composes: a ServiceAccount in each
# namespace of a Tenant. docs/render.md appends it to a copy of our Composition.
step: agent-accounts
functionRef: {name: function-go-templating}
input:
  apiVersion: gotemplating.fn.crossplane.io/v1beta1
  kind: GoTemplate
  source: Inline
  inline:
    # Only namespaces that are really the Tenant's get tenant-env. Those in its
    # spec may be missing, protected or someone else's.
    template: |
      {{- range .desired.resources }}
      {{- with .resource }}
      {{- if and (eq .kind "ConfigMap") (eq .metadata.name "tenant-env") }}
      ---
      apiVersion: v1
      kind: ServiceAccount
      metadata:
        name: tenant-agent
        namespace: {{ .metadata.namespace | quote }}
        annotations:
          gotemplating.fn.crossplane.io/composition-resource-name: ServiceAccount/{{ .metadata.namespace }}/tenant-agent
          gotemplating.fn.crossplane.io/ready: "True"
      automountServiceAccountToken: false
      {{- end }}
      {{- end }}
      {{- end }}
