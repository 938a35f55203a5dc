# A tool server that only the cluster's agents can reach.
apiVersion: langop.io/v1alpha1
kind: LanguageTool
metadata:
  name: tickets
  namespace: production-agents
spec:
  image: registry.example.com/tickets-mcp:2.0.1
  port: 3000
