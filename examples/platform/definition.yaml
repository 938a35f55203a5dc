# A platform team's own API, on top of Agentfold's: one short object gives a team
# a namespace, a gateway and a budget.
apiVersion: apiextensions.crossplane.io/v2
kind: CompositeResourceDefinition
metadata:
  name: teams.platform.example.com
spec:
  group: platform.example.com
  names: {kind: Team, plural: teams}
  scope: Cluster
  versions:
    - name: v1
      served: true
      referenceable: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              properties:
                size: {type: string, enum: [small, large], default: small}
