# Generated from the Go types by go generate ./apis. Do not edit.
apiVersion: apiextensions.crossplane.io/v1
kind: CompositeResourceDefinition
metadata:
  name: tenants.agents.ctxmesh.ai
spec:
  claimNames:
    kind: TenantClaim
    plural: tenantclaims
  defaultCompositionRef:
    name: tenants.agents.ctxmesh.ai
  group: agents.ctxmesh.ai
  names:
    categories:
    - agents
    kind: Tenant
    listKind: TenantList
    plural: tenants
    shortNames:
    - tnt
    singular: tenant
  scope: LegacyCluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.memberNamespaces
      name: MEMBERS
      type: integer
    - jsonPath: .status.model.spentUSD
      name: SPENT
      type: string
    - jsonPath: .status.model.budgetUSD
      name: BUDGET
      type: string
    - jsonPath: .status.model.period
      name: PERIOD
      priority: 1
      type: string
    name: v1beta1
    referenceable: true
    schema:
      openAPIV3Schema:
        description: |-
          Tenant groups namespaces, isolates them from other tenants, and caps their
          compute, model spend and corpus size.
        properties:
          spec:
            description: TenantSpec lists a tenant's namespaces and caps.
            properties:
              endUserIdentity:
                description: The OIDC provider that end users of this tenant's agents
                  log in with.
                properties:
                  allowedHosts:
                    description: |-
                      Hosts where end users may log in, such as `chat.example.com`. Omit it to
                      allow any of the tenant's agents.
                    items:
                      maxLength: 260
                      type: string
                      x-kubernetes-validations:
                      - message: must be a host with an optional port, such as chat.example.com,
                          with no scheme, path or wildcard
                        rule: self.matches('^[A-Za-z0-9.-]+(:[0-9]+)?$')
                    maxItems: 256
                    type: array
                  clientId:
                    description: |-
                      The client that the chat page logs in as, and so the audience of its
                      tokens.
                    maxLength: 256
                    type: string
                  enabled:
                    default: false
                    description: Whether end users can log in to this tenant's agents.
                    type: boolean
                  issuer:
                    description: |-
                      The provider's issuer URL. It must differ from the console's issuer and
                      from the cluster's service-account issuer.
                    maxLength: 512
                    type: string
                    x-kubernetes-validations:
                    - message: must be an http or https URL with no user, query or
                        fragment, such as https://login.example.com
                      rule: size(self) == 0 || (self.matches('^https?://[^/?#@ ]+(/[^?#
                        ]*)?$') && isURL(self))
                  scopes:
                    description: Scopes to ask for besides `openid`.
                    items:
                      maxLength: 128
                      type: string
                      x-kubernetes-validations:
                      - message: 'must be one scope, without spaces: give each scope
                          its own list item'
                        rule: self.matches('^[!-~]+$')
                    maxItems: 32
                    type: array
                type: object
                x-kubernetes-validations:
                - fieldPath: .issuer
                  message: 'end-user login needs an issuer: set it, or set enabled
                    to false'
                  rule: '!self.enabled || (has(self.issuer) && size(self.issuer) >
                    0)'
                - fieldPath: .clientId
                  message: 'end-user login needs a clientId: set it, or set enabled
                    to false'
                  rule: '!self.enabled || (has(self.clientId) && size(self.clientId)
                    > 0)'
              model:
                description: |-
                  Model caps, shared by all members and enforced by the gateway. Omit it
                  for none.
                properties:
                  allowedModels:
                    description: The only models that the tenant may call. Omit it
                      to allow all.
                    items:
                      maxLength: 256
                      minLength: 1
                      type: string
                    maxItems: 256
                    minItems: 1
                    type: array
                    x-kubernetes-list-type: set
                  budgetUSD:
                    description: |-
                      The most that the tenant may spend in a period, such as `"100.00"`. A
                      call that could pass it gets HTTP 402. `"0"` allows only free models.
                    x-kubernetes-int-or-string: true
                    x-kubernetes-validations:
                    - message: must be an amount of dollars below one billion, such
                        as "100.00", with no sign, currency symbol or thousands separator
                      rule: 'type(self) == int ? self >= 0 && self < 1000000000 :
                        self.matches(''^[0-9]{1,9}([.][0-9]{1,9})?$'')'
                  languageCluster:
                    description: |-
                      The LanguageCluster that may serve this tenant, by name, or by
                      `<namespace>.<name>` for a claim. Not needed for one that the platform
                      made in a member namespace.
                    maxLength: 63
                    type: string
                    x-kubernetes-validations:
                    - message: must be a name, or <namespace>.<name> for a claim,
                        in lowercase letters, digits and dashes
                      rule: self.matches('^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)?$')
                  maxConcurrent:
                    default: 0
                    description: Calls in flight at once; more get HTTP 429. Zero
                      is no cap.
                    format: int32
                    minimum: 0
                    type: integer
                  period:
                    default: Total
                    description: When the budget starts afresh, in UTC. Weeks start
                      on Monday.
                    enum:
                    - Total
                    - Monthly
                    - Weekly
                    - Daily
                    type: string
                  rpm:
                    default: 0
                    description: Calls a minute; more get HTTP 429. Zero is no cap.
                    format: int32
                    minimum: 0
                    type: integer
                type: object
              namespaces:
                description: |-
                  Member namespaces, which must already exist. A namespace belongs to at
                  most one tenant; a contested one is skipped and reported. A claim that
                  lists none gets its own namespace.
                items:
                  description: NamespaceName is the name of a namespace.
                  maxLength: 63
                  minLength: 1
                  type: string
                  x-kubernetes-validations:
                  - message: 'must be a namespace name: lowercase letters, digits
                      and dashes, starting and ending with a letter or digit'
                    rule: self.matches('^[a-z0-9]([-a-z0-9]*[a-z0-9])?$')
                maxItems: 256
                type: array
                x-kubernetes-list-type: set
              networkIsolation:
                default: true
                description: |-
                  Whether members are cut off from all but their own tenant, its peers,
                  DNS, the platform and their gateway.
                type: boolean
              peerTenants:
                description: |-
                  Other tenants to exchange traffic with, by name, or by
                  `<namespace>.<name>` for a claim. Each must list this tenant too.
                items:
                  description: ID names a Tenant or a LanguageCluster.
                  maxLength: 63
                  type: string
                  x-kubernetes-validations:
                  - message: must be a name, or <namespace>.<name> for a claim, in
                      lowercase letters, digits and dashes
                    rule: self.matches('^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)?$')
                maxItems: 64
                type: array
                x-kubernetes-list-type: set
              quota:
                description: Compute ceiling of each member namespace. Omit it for
                  none.
                properties:
                  cpu:
                    description: CPU that a namespace's pods may request in all, such
                      as `20` or `500m`.
                    x-kubernetes-int-or-string: true
                    x-kubernetes-validations:
                    - message: must be a Kubernetes quantity that is not negative,
                        such as "20", "500m" or "40Gi"
                      rule: 'type(self) == int ? self >= 0 : size(self) == 0 || (size(self)
                        <= 32 && !self.startsWith(''-'') && !self.matches(''[eE][-+]?[0-9]{3}'')
                        && isQuantity(self))'
                  memory:
                    description: Memory that a namespace's pods may request in all,
                      such as `40Gi`.
                    x-kubernetes-int-or-string: true
                    x-kubernetes-validations:
                    - message: must be a Kubernetes quantity that is not negative,
                        such as "20", "500m" or "40Gi"
                      rule: 'type(self) == int ? self >= 0 : size(self) == 0 || (size(self)
                        <= 32 && !self.startsWith(''-'') && !self.matches(''[eE][-+]?[0-9]{3}'')
                        && isQuantity(self))'
                  pods:
                    description: Pods in a namespace. Zero allows none.
                    format: int64
                    maximum: 1000000000
                    minimum: 0
                    type: integer
                type: object
              storage:
                description: Caps on the total size of the members' KnowledgeBases.
                properties:
                  corpusBytesHardCap:
                    description: |-
                      At this size, such as `20Gi`, new KnowledgeBases are refused and uploads
                      get HTTP 413.
                    x-kubernetes-int-or-string: true
                    x-kubernetes-validations:
                    - message: must be a Kubernetes quantity that is not negative,
                        such as "20", "500m" or "40Gi"
                      rule: 'type(self) == int ? self >= 0 : size(self) == 0 || (size(self)
                        <= 32 && !self.startsWith(''-'') && !self.matches(''[eE][-+]?[0-9]{3}'')
                        && isQuantity(self))'
                  corpusBytesSoftCap:
                    description: |-
                      Above this size, such as `10Gi`, the tenant gets a condition and a
                      Warning event. It blocks nothing.
                    x-kubernetes-int-or-string: true
                    x-kubernetes-validations:
                    - message: must be a Kubernetes quantity that is not negative,
                        such as "20", "500m" or "40Gi"
                      rule: 'type(self) == int ? self >= 0 : size(self) == 0 || (size(self)
                        <= 32 && !self.startsWith(''-'') && !self.matches(''[eE][-+]?[0-9]{3}'')
                        && isQuantity(self))'
                type: object
            type: object
          status:
            description: TenantStatus says what a tenant holds and has used.
            properties:
              id:
                description: 'The tenant''s id: its name, or `<namespace>.<name>`
                  for a claim.'
                type: string
              memberNamespaces:
                description: |-
                  How many namespaces are members. Missing, terminating, protected and
                  contested ones do not count.
                format: int32
                type: integer
              model:
                description: Model spend in the current period.
                properties:
                  budgetUSD:
                    description: The budget in force, after the platform's ceilings.
                    type: string
                  endpoint:
                    description: The in-cluster URL of the gateway that serves the
                      tenant.
                    type: string
                  period:
                    description: The period in force.
                    enum:
                    - Total
                    - Monthly
                    - Weekly
                    - Daily
                    type: string
                  spentUSD:
                    description: Spend so far in this period.
                    type: string
                type: object
              observedGeneration:
                description: The `metadata.generation` that this status reflects.
                format: int64
                type: integer
              quota:
                description: Compute across all members, when `spec.quota` is set.
                properties:
                  allowed:
                    additionalProperties:
                      type: string
                    description: What all members together may use.
                    type: object
                  used:
                    additionalProperties:
                      type: string
                    description: What all members together use.
                    type: object
                type: object
              totalCorpusBytes:
                description: The sum of the members' KnowledgeBase sizes, when a storage
                  cap is set.
                format: int64
                type: integer
            type: object
        required:
        - spec
        type: object
        x-kubernetes-validations:
        - message: 'metadata.name becomes a label: use at most 63 lowercase letters,
            digits and dashes, and no dot'
          rule: self.metadata.name.matches('^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$')
        - fieldPath: .spec.peerTenants
          message: 'a tenant cannot be its own peer: remove its name from the list'
          rule: '!has(self.spec.peerTenants) || !(self.metadata.name in self.spec.peerTenants)'
    served: true
