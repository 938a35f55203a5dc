---
# The XR
status:
  phase: Ready
---
# ConfigMap/production-agents/persona-support
apiVersion: v1
data:
  systemPrompt: You answer customers of Example Inc. Never promise a refund.
  tone: brief and friendly
kind: ConfigMap
metadata:
  name: persona-support
  namespace: production-agents
