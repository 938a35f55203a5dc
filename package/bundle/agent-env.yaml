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
  mutations:
    - patchType: JSONPatch
      jsonPatch:
        expression: >-
          ['containers', 'initContainers'].map(list,
            (list == 'containers' ? dyn(object.spec.containers) : dyn(object.spec.?initContainers.orValue([]))).transformList(i, c,
              !c.?envFrom.orValue([]).exists(source, source.?configMapRef.?name.orValue('') == 'tenant-env'),
              (has(c.envFrom) ? [] : [JSONPatch{op: 'add', path: '/spec/' + list + '/' + string(i) + '/envFrom', value: []}]) +
              [{'secretRef': {'name': dyn('tenant-key'), 'optional': dyn(true)}},
               {'configMapRef': {'name': dyn('tenant-env'), 'optional': dyn(true)}}].map(source,
                JSONPatch{op: 'add', path: '/spec/' + list + '/' + string(i) + '/envFrom/0', value: source})
            ).flatten()
          ).flatten()
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingAdmissionPolicyBinding
metadata:
  name: agentfold-agent-env
spec:
  policyName: agentfold-agent-env
