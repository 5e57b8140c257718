# The rules from which the test draws its policies. Each is what a policy's `spec` has of its own, with the resources
# that it is for as GROUP/VERSION/RESOURCE. A parameter has the label `set` and the values `most` and `registry`.
for: [apps/v1/deployments, apps/*/statefulsets]
validations:
- {expression: object.spec.replicas <= 2, messageExpression: "'it has ' + string(object.spec.replicas) + ' replicas'"}
---
for: [apps/v1/deployments, apps/v1/replicasets, apps/v1/statefulsets]
paramKind: {apiVersion: v1, kind: ConfigMap}
validations:
- {expression: "params == null || object.spec.replicas <= int(params.data.most)", message: too many replicas}
---
for: [/v1/pods]
paramKind: {apiVersion: v1, kind: ConfigMap}
variables:
- {name: all, expression: "object.spec.containers + object.spec.?initContainers.orValue([])"}
- {name: foreign, expression: "variables.all.filter(c, !c.image.startsWith(params.data.registry))"}
validations:
- expression: size(variables.foreign) == 0
  messageExpression: "'foreign: ' + variables.foreign.map(c, c.name).join(', ')"
---
for: ["*/*/*"]
paramKind: {apiVersion: admission.ken.test/v1, kind: Allowance}
validations:
- expression: size(object.metadata.?labels.orValue({})) <= params.spec.most
  messageExpression: "'%s allows %d labels'.format([params.metadata.name, params.spec.most])"
---
for: [/v1/pods]
validations:
- {expression: "object.spec.containers.all(c, has(c.resources.limits) && 'memory' in c.resources.limits)", message: no limit}
---
for: [/v1/pods]
validations:
- expression: "object.spec.containers.all(c, quantity(c.resources.requests.cpu).isLessThan(quantity('300m')))"
- {expression: "object.spec.containers.all(c, c.imagePullPolicy != 'Always')", message: pulls each time}
---
for: [/v1/pods]
validations:
- {expression: "size(object.spec.tolerations) == 2 && object.spec.terminationGracePeriodSeconds <= 30", message: stays}
- {expression: "!has(object.spec.hostNetwork) && has(object.spec.securityContext)", message: on the host}
---
for: [/v1/pods]
validations:
- {expression: "!has(object.spec.volumes) || object.spec.volumes.all(v, has(v.emptyDir) || has(v.configMap))"}
- expression: "object.spec.containers.all(c, c.?ports.orValue([]).all(p, p.protocol == 'TCP' && p.containerPort > 1024))"
---
for: [apps/v1/*, batch/v1/jobs]
variables:
- {name: pod, expression: object.spec.template.spec}
- {name: unused, expression: object.spec.nothing.here}
validations:
- expression: "variables.pod.containers.all(c, c.image.matches('^[a-z./]+:[0-9.]+$'))"
  messageExpression: "'' + string(variables.unused)"
  message: pin the image
---
for: [/v1/pods]
variables: [{name: user, expression: object.spec.securityContext.runAsUser}]
validations: [{expression: "has(variables.user) && variables.?user.orValue(0) >= 1000", message: name a user}]
---
for: [apps/v1/deployments, apps/v1/daemonsets]
validations:
- expression: "object.spec.template.spec.containers.exists_one(c, c.?securityContext.readOnlyRootFilesystem.orValue(false))"
---
for: [apps/v1/deployments]
validations:
- {expression: "object.spec.strategy.rollingUpdate.maxUnavailable == '25%'", message: keep the strategy}
---
for: [batch/v1/jobs]
validations:
- {expression: "object.spec.backoffLimit < 6 || has(object.spec.activeDeadlineSeconds)", message: give up sooner}
---
for: [batch/v1/cronjobs]
validations:
- {expression: "object.spec.concurrencyPolicy != 'Allow' && !object.spec.suspend", message: one at a time}
---
for: [/v1/services]
validations:
- {expression: "object.spec.type == 'ClusterIP'", message: stay inside}
- {expression: "object.spec.ports.all(p, type(p.targetPort) == int)", message: use numbers}
---
for: [/v1/configmaps, /v1/secrets]
validations:
- {expression: "object.data.all(key, object.data[key].size() < 12)", message: too long}
---
for: [/v1/secrets]
validations:
- {expression: "object.type == 'Opaque' && !has(object.stringData)", message: only opaque ones}
---
for: [/v1/persistentvolumeclaims]
validations:
- {expression: "object.spec.resources.requests.storage.endsWith('Gi') && object.spec.volumeMode == 'Filesystem'"}
---
for: ["*/*/*"]
validations:
- {expression: "has(object.metadata.labels.app)", message: name the app}
---
for: ["*/*/*"]
validations:
- expression: "namespaceObject == null || namespaceObject.metadata.labels.tier != 'gold' || has(object.metadata.annotations)"
  messageExpression: "'annotate it in ' + namespaceObject.metadata.name"
---
for: ["*/*/*"]
validations:
- expression: "request.resource.resource.size() % 3 != 0 || request.kind.group == ''"
  messageExpression: "[request.operation, request.resource.resource, request.requestKind.version, request.?namespace.orValue('-')].join(' ')"
---
for: ["*/*/*"]
validations:
- {expression: "oldObject == null || object == null || object.metadata.labels == oldObject.metadata.labels", message: labels stay}
- {expression: "request.operation != 'DELETE' || !('app' in oldObject.metadata.labels)", message: keep the app}
---
for: [apps/v1/deployments, apps/v1/statefulsets]
validations:
- {expression: "object.spec.replicas >= oldObject.spec.replicas", message: only grow}
- {expression: "object.spec.template.spec.containers == oldObject.spec.template.spec.containers", message: containers stay}
---
for: [admission.ken.test/v1/lamps]
validations:
- {expression: "object.apiVersion.endsWith('/v1') && object.spec.watts <= 60", message: too bright}
---
for: [admission.ken.test/v2/lamps]
validations:
- expression: "object.spec.colour == 'white' || object.spec.dimmer < 0.5"
  messageExpression: "request.kind.version + ' from ' + request.requestKind.version"
---
for: [/v1/namespaces, rbac.authorization.k8s.io/v1/clusterroles]
validations:
- {expression: "has(object.rules) ? object.rules.all(r, !('*' in r.verbs)) : size(object.metadata.labels) < 4"}
---
for: [/v1/configmaps, /v1/services, /v1/pods/status]
validations: [{expression: "true"}]
auditAnnotations: [{key: app, valueExpression: "string(object.metadata.labels.app)"}]
