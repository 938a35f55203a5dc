# Gives a tenant's agent pods its id, caps, gateway and key. They go first in
# envFrom, the lowest rank there is, so whatever a container sets itself stays,
# even through an envFrom of its own, whose contents admission cannot see. They
# are optional, so a container can restart after its namespace has left.
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingAdmissionPolicy
metadata:
  name: agentfold-agent-env
spec:
  failurePolicy: Fail
  reinvocationPolicy: IfNeeded
  matchConstraints:
    namespaceSelector:
      matchExpressions:
        - {key: agents.ctxmesh.ai/tenant, operator: Exists}
    resourceRules:
      - apiGroups: [""]
        apiVersions: [v1]
        operations: [CREATE]
        resources: [pods]
  matchConditions:
    - name: is-an-agent
      expression: >-
        object.metadata.?labels[?'langop.io/kind'].orValue('') == 'LanguageAgent' ||
        object.metadata.?labels[?'agents.ctxmesh.ai/agent'].hasValue()
  variables:
    - name: containers
      expression: >-
        object.spec.containers.transformList(i, c,
          {'path': dyn('/spec/containers/' + string(i) + '/envFrom'), 'sources': dyn(c.?envFrom.orValue([]))}) +
        object.spec.?initContainers.orValue([]).transformList(i, c,
          {'path': dyn('/spec/initContainers/' + string(i) + '/envFrom'), 'sources': dyn(c.?envFrom.orValue([]))})
    - name: lacking
      expression: >-
        variables.containers.filter(c, !c.sources.exists(source, source.?configMapRef.?name.orValue('') == 'tenant-env'))
  mutations:
    - patchType: JSONPatch
      jsonPatch:
        expression: >-
          variables.lacking.map(c, size(c.sources) == 0, JSONPatch{op: 'add', path: c.path, value: []}) +
          variables.lacking.map(c, JSONPatch{op: 'add', path: c.path + '/0',
            value: {'secretRef': {'name': dyn('tenant-key'), 'optional': dyn(true)}}}) +
          variables.lacking.map(c, JSONPatch{op: 'add', path: c.path + '/0',
            value: {'configMapRef': {'name': dyn('tenant-env'), 'optional': dyn(true)}}})
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingAdmissionPolicyBinding
metadata:
  name: agentfold-agent-env
spec:
  policyName: agentfold-agent-env
