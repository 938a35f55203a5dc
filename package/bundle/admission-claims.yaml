# Crossplane lets a claim name the XR that it binds and the Composition that it
# runs. The first would seize an XR that the platform made, and the second would
# pass by every rule that our Composition applies.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: agentfold-claims
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [agents.ctxmesh.ai]
        apiVersions: ["*"]
        operations: [CREATE, UPDATE]
        resources: [tenantclaims]
      - apiGroups: [langop.io]
        apiVersions: ["*"]
        operations: [CREATE, UPDATE]
        resources: [languageclusterclaims]
  matchConditions:
    - name: not-crossplane
      expression: request.userInfo.username != 'system:serviceaccount:${CROSSPLANE_NAMESPACE}:crossplane'
  variables:
    - name: before
      expression: "oldObject == null ? dyn({}) : dyn(oldObject.spec)"
    - name: after
      expression: dyn(object.spec)
    - name: id
      expression: request.namespace + '.' + object.metadata.name
    - name: chosen
      expression: >-
        ['compositionRef', 'compositionSelector', 'compositionRevisionRef', 'compositionRevisionSelector'].filter(field,
          field in variables.after && !(field in variables.before && variables.before[field] == variables.after[field])) +
        (variables.after.?compositionUpdatePolicy == optional.of('Manual') &&
          variables.before.?compositionUpdatePolicy != optional.of('Manual') ? ['compositionUpdatePolicy'] : [])
  validations:
    - expression: variables.after.?resourceRef == variables.before.?resourceRef
      reason: Forbidden
      message: "spec.resourceRef is Crossplane's to set: leave it out, and use apply, not replace"
    - expression: >-
        size(variables.chosen) == 0 ||
        authorizer.group('platform.agentfold.dev').resource('namespacememberships').check('update').allowed()
      reason: Forbidden
      messageExpression: "'spec.' + variables.chosen[0] + ': the platform chooses the Composition of a claim; leave this field out'"
    - expression: oldObject != null || size(variables.id) <= 63
      messageExpression: >-
        'metadata.name: the id ' + variables.id + ' becomes a label, so shorten the name by ' +
        string(size(variables.id) - 63) + ' characters'
    - expression: "!(variables.id in variables.after.?peerTenants.orValue([]))"
      message: "spec.peerTenants: a tenant cannot be its own peer: remove its id from the list"
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: agentfold-claims
spec:
  policyName: agentfold-claims
  validationActions: [Deny]
