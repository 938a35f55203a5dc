# Generated from the Go types by go generate ./apis. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: budgets.platform.agentfold.dev
spec:
  group: platform.agentfold.dev
  names:
    categories:
    - crossplane
    - managed
    - agentfold
    kind: Budget
    listKind: BudgetList
    plural: budgets
    singular: budget
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.atProvider.spentUSD
      name: SPENT
      type: string
    - jsonPath: .spec.forProvider.budgetUSD
      name: BUDGET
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
          Budget is the ledger account of the same name. Deleting it closes the
          account to calls and keeps its spend.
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
            description: BudgetSpec is the desired account.
            properties:
              forProvider:
                description: The account's settings.
                properties:
                  allowedModels:
                    description: The only models that may be called. Omit it to allow
                      all.
                    items:
                      type: string
                    type: array
                  budgetUSD:
                    description: The most to spend in a period, in decimal dollars.
                      Omit it for no cap.
                    type: string
                  corpus:
                    description: The corpus size and its hard cap. Omit it for no
                      cap.
                    properties:
                      bytes:
                        description: The present size.
                        format: int64
                        type: integer
                      hardCapBytes:
                        description: The size that no upload may pass.
                        format: int64
                        type: integer
                    required:
                    - bytes
                    - hardCapBytes
                    type: object
                  keys:
                    description: The keys that charge this account.
                    items:
                      description: Key identifies an API key without revealing it.
                      properties:
                        namespace:
                          description: The namespace that holds the key, which its
                            spend is booked to.
                          type: string
                        sha256:
                          description: The key's SHA-256, in hex.
                          type: string
                      required:
                      - namespace
                      - sha256
                      type: object
                    type: array
                  login:
                    description: How end users log in. Omitted, they cannot.
                    properties:
                      allowedHosts:
                        description: The only hosts where end users may log in. Omit
                          it to allow any.
                        items:
                          type: string
                        type: array
                      clientId:
                        description: The audience of end users' tokens.
                        type: string
                      issuer:
                        description: The issuer URL.
                        type: string
                      scopes:
                        description: Scopes besides `openid`.
                        items:
                          type: string
                        type: array
                    required:
                    - clientId
                    - issuer
                    type: object
                  maxConcurrent:
                    description: Calls in flight at once. Zero is no cap.
                    format: int32
                    type: integer
                  period:
                    description: When the budget starts afresh. Omitted, it never
                      does.
                    enum:
                    - Total
                    - Monthly
                    - Weekly
                    - Daily
                    type: string
                  rpm:
                    description: Calls a minute. Zero is no cap.
                    format: int32
                    type: integer
                type: object
            required:
            - forProvider
            type: object
          status:
            description: BudgetStatus is the observed account.
            properties:
              atProvider:
                description: What the ledger holds.
                properties:
                  exhausted:
                    description: |-
                      Whether the budget is used up: nothing is left, or the last call was
                      refused for want of it.
                    type: boolean
                  lastKnown:
                    description: The balance that is put back if the ledger loses
                      it.
                    properties:
                      chargedUSD:
                        description: All that was ever charged, before credits.
                        type: string
                      dailyUSD:
                        description: Spend on the day.
                        type: string
                      day:
                        description: The day, in UTC.
                        type: string
                      monthlyUSD:
                        description: Spend in the day's month.
                        type: string
                      totalUSD:
                        description: Spend since the account began.
                        type: string
                      weeklyUSD:
                        description: Spend in the day's week.
                        type: string
                    required:
                    - chargedUSD
                    - dailyUSD
                    - day
                    - monthlyUSD
                    - totalUSD
                    - weeklyUSD
                    type: object
                  spentUSD:
                    description: Spend in the current period, in decimal dollars.
                    type: string
                type: object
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
    served: true
    storage: true
    subresources:
      status: {}
