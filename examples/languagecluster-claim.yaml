# A team's own cluster, in the namespace that the claim is in.
apiVersion: langop.io/v1alpha1
kind: LanguageClusterClaim
metadata:
  name: agents
  namespace: acme-dev
spec:
  capacity:
    maxAgents: 5
