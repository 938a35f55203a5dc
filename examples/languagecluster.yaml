# A namespace for agents, production-agents, with a gateway at
# http://gateway.production-agents.svc.cluster.local:8000.
apiVersion: langop.io/v1alpha1
kind: LanguageCluster
metadata:
  name: production-agents
spec:
  domain: agents.example.com
