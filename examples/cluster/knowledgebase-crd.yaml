# The least of a KnowledgeBase that corpus caps need. Apply it only where no
# corpus service brings its own, which this would overwrite.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: knowledgebases.agents.ctxmesh.ai
spec:
  group: agents.ctxmesh.ai
  names: {kind: KnowledgeBase, plural: knowledgebases}
  scope: Namespaced
  versions:
    - name: v1beta1
      served: true
      storage: true
      subresources: {status: {}}
      additionalPrinterColumns:
        - {name: BYTES, type: integer, jsonPath: .status.sizeBytes}
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              x-kubernetes-preserve-unknown-fields: true
            status:
              type: object
              properties:
                sizeBytes: {type: integer, format: int64, minimum: 0}
