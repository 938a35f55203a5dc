# Generated from the Go types by go generate ./apis. Do not edit.
apiVersion: apiextensions.crossplane.io/v2
kind: CompositeResourceDefinition
metadata:
  name: languagepersonas.langop.io
spec:
  defaultCompositionRef:
    name: languagepersonas.langop.io
  group: langop.io
  names:
    categories:
    - langop
    kind: LanguagePersona
    listKind: LanguagePersonaList
    plural: languagepersonas
    shortNames:
    - lpersona
    singular: languagepersona
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.phase
      name: Phase
      type: string
    - jsonPath: .spec.tone
      name: Tone
      type: string
    name: v1alpha1
    referenceable: true
    schema:
      openAPIV3Schema:
        description: LanguagePersona is text that agents share. Each field becomes
          a file of its name in /etc/agent/persona.
        properties:
          spec:
            description: LanguagePersonaSpec is a persona's text.
            properties:
              expertise:
                description: What the agent knows.
                maxLength: 16384
                type: string
              personality:
                description: How the agent behaves.
                maxLength: 16384
                type: string
              systemPrompt:
                description: The system prompt.
                maxLength: 65536
                type: string
              tone:
                description: How the agent speaks, such as "brief and formal".
                maxLength: 4096
                type: string
            type: object
            x-kubernetes-validations:
            - message: set at least one of systemPrompt, tone, personality and expertise
              rule: has(self.systemPrompt) || has(self.tone) || has(self.personality)
                || has(self.expertise)
          status:
            description: LanguagePersonaStatus is the observed state of a LanguagePersona.
            properties:
              message:
                description: Why the phase is not Ready.
                type: string
              observedGeneration:
                description: The metadata.generation that this status reflects.
                format: int64
                type: integer
              phase:
                description: Ready; Pending while waiting for something; or Failed
                  until someone acts on the message.
                enum:
                - Pending
                - Ready
                - Failed
                type: string
            type: object
        required:
        - spec
        type: object
    served: true
