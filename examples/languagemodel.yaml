# A vendor's model, at LiteLLM's list price. First:
#   kubectl -n production-agents create secret generic anthropic --from-literal=api-key=...
apiVersion: langop.io/v1alpha1
kind: LanguageModel
metadata:
  name: sonnet
  namespace: production-agents
spec:
  provider: anthropic
  modelName: claude-sonnet-4-5
  apiKeySecretRef:
    name: anthropic
