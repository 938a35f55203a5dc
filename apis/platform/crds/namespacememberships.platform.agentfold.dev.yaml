# Generated from the Go types by go generate ./apis. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: namespacememberships.platform.agentfold.dev
spec:
  group: platform.agentfold.dev
  names:
    categories:
    - crossplane
    - managed
    - agentfold
    kind: NamespaceMembership
    listKind: NamespaceMembershipList
    plural: namespacememberships
    singular: namespacemembership
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.forProvider.owner
      name: OWNER
      type: string
    - jsonPath: .status.conditions[?(@.type=='Synced')].status
      name: SYNCED
      type: string
    - jsonPath: .status.conditions[?(@.type=='Ready')].status
      name: READY
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: AGE
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          NamespaceMembership labels a namespace for a Tenant or a LanguageCluster
          without owning it, so the namespace outlives both.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: NamespaceMembershipSpec is the desired membership.
            properties:
              forProvider:
                description: The membership to keep.
                properties:
                  createNamespace:
                    description: Whether to create the namespace where it is absent.
                    type: boolean
                  deleteNamespace:
                    description: |-
                      Whether to delete the namespace with the membership. One that Agentfold
                      did not create is never deleted.
                    type: boolean
                  namespace:
                    description: The namespace to label.
                    maxLength: 63
                    type: string
                  owner:
                    description: The id of the Tenant or LanguageCluster, which is
                      the label's value.
                    maxLength: 63
                    type: string
                  role:
                    description: Which label to set.
                    enum:
                    - Tenant
                    - LanguageCluster
                    type: string
                required:
                - namespace
                - owner
                - role
                type: object
            required:
            - forProvider
            type: object
          status:
            description: NamespaceMembershipStatus is the observed membership.
            properties:
              conditions:
                description: Conditions of the resource.
                items:
                  description: A Condition that may apply to a resource.
                  properties:
                    lastTransitionTime:
                      description: |-
                        LastTransitionTime is the last time this condition transitioned from one
                        status to another.
                      format: date-time
                      type: string
                    message:
                      description: |-
                        A Message containing details about this condition's last transition from
                        one status to another, if any.
                      type: string
                    observedGeneration:
                      description: |-
                        ObservedGeneration represents the .metadata.generation that the condition was set based upon.
                        For instance, if .metadata.generation is currently 12, but the .status.conditions[x].observedGeneration is 9, the condition is out of date
                        with respect to the current state of the instance.
                      format: int64
                      type: integer
                    reason:
                      description: A Reason for this condition's last transition from
                        one status to another.
                      type: string
                    status:
                      description: Status of this condition; is it currently True,
                        False, or Unknown?
                      type: string
                    type:
                      description: |-
                        Type of this condition. At most one of each condition type may apply to
                        a resource at any point in time.
                      type: string
                  required:
                  - lastTransitionTime
                  - reason
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
            type: object
        required:
        - spec
        type: object
        x-kubernetes-validations:
        - message: metadata.name must be <namespace>.tenant or <namespace>.cluster,
            after the role
          rule: 'self.metadata.name == self.spec.forProvider.__namespace__ + (self.spec.forProvider.role
            == ''Tenant'' ? ''.tenant'' : ''.cluster'')'
    served: true
    storage: true
    subresources:
      status: {}
