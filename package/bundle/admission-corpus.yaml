# Refuses new KnowledgeBases at a tenant's hard corpus cap, which the Tenant
# records in each member's tenant-env. It is idle where that kind is not installed.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: agentfold-corpus
spec:
  failurePolicy: Fail
  paramKind: {apiVersion: v1, kind: ConfigMap}
  matchConstraints:
    resourceRules:
      - apiGroups: [agents.ctxmesh.ai]
        apiVersions: ["*"]
        operations: [CREATE]
        resources: [knowledgebases]
  validations:
    - expression: params.?data.?TENANT_CORPUS_FULL.orValue('') != 'true'
      reason: Forbidden
      message: "storage_quota_exceeded: the tenant's corpus is at spec.storage.corpusBytesHardCap; shrink it or raise the cap"
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: agentfold-corpus
spec:
  policyName: agentfold-corpus
  validationActions: [Deny]
  # With no namespace, this is the one of the KnowledgeBase.
  paramRef: {name: tenant-env, parameterNotFoundAction: Allow}
  matchResources:
    namespaceSelector:
      matchExpressions:
        - {key: agents.ctxmesh.ai/tenant, operator: Exists}
