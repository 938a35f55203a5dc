apiVersion: v1
kind: Namespace
metadata:
  name: agentfold-system
  labels:
    pod-security.kubernetes.io/enforce: restricted
