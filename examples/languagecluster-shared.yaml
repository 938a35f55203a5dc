# One gateway for several teams, whose admins never see the vendors' keys.
# Each Tenant agrees with `model.languageCluster: shared-models`.
apiVersion: langop.io/v1alpha1
kind: LanguageCluster
metadata:
  name: shared-models
spec:
  gateway:
    tenants: [team-acme, team-globex]
    extraRequestFields: [top_k]
    deployment:
      replicas: 3
      resources:
        requests: {cpu: 500m, memory: 768Mi}
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {langop.io/kind: gateway}
