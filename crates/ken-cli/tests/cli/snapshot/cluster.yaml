# What the real server holds when its snapshot is taken. Each `hidden-` text must stay out of that.
apiVersion: v1
kind: Namespace
metadata:
  name: shop
  labels: {pod-security.kubernetes.io/enforce: baseline, team: shop}
  annotations: {example.com/frozen: "no"}
---
apiVersion: v1
kind: Namespace
metadata:
  name: vault
  labels: {team: vault}
  annotations: {example.com/frozen: "yes"}
---
apiVersion: v1
kind: LimitRange
metadata: {name: small, namespace: shop, annotations: {note: hidden-note}}
spec:
  limits: [{type: Container, max: {memory: 1Gi}}]
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: lamps.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Lamp, plural: lamps}
  versions:
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        type: object
        properties:
          watts: {type: integer, maximum: 100}
          description: {type: string, description: hidden-prose}
        x-kubernetes-validations: [{rule: self.watts != 13}]
  - {name: v0, served: false, storage: false, schema: {openAPIV3Schema: {type: object}}}
---
apiVersion: v1
kind: Secret
metadata: {name: words, namespace: shop}
stringData: {word: hidden-secret}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: unrelated, namespace: shop}
data: {word: hidden-unrelated}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: login, namespace: shop}
data: {password: hidden-password-1}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: lamps, namespace: shop, labels: {limits: lamps}, annotations: {note: hidden-note}}
data: {watts: "60"}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: dim}
spec:
  paramKind: {apiVersion: v1, kind: ConfigMap}
  matchConstraints:
    resourceRules: [{apiGroups: [example.com], apiVersions: ["*"], operations: [CREATE], resources: [lamps]}]
  validations: [{expression: object.watts <= int(params.data.watts)}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: dim}
spec:
  policyName: dim
  validationActions: [Deny]
  paramRef:
    selector: {matchExpressions: [{key: limits, operator: In, values: [lamps, fans]}]}
    parameterNotFoundAction: Deny
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: by-secret}
spec:
  paramKind: {apiVersion: v1, kind: Secret}
  matchConstraints:
    resourceRules: [{apiGroups: [rbac.authorization.k8s.io], apiVersions: [v1], operations: [CREATE], resources: [roles]}]
  validations: [{expression: has(params.data.word)}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: by-secret}
spec:
  policyName: by-secret
  validationActions: [Deny]
  paramRef: {name: words, namespace: shop, parameterNotFoundAction: Deny}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: by-login}
spec:
  paramKind: {apiVersion: v1, kind: ConfigMap}
  matchConstraints:
    resourceRules: [{apiGroups: [rbac.authorization.k8s.io], apiVersions: [v1], operations: [CREATE], resources: [roles]}]
  validations: [{expression: has(params.data.password)}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: by-login}
spec:
  policyName: by-login
  validationActions: [Deny]
  paramRef: {name: login, namespace: shop, parameterNotFoundAction: Deny}
---
# No object that is sent to the server matches it, so it is never called.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: guard}
webhooks:
- name: guard.example.com
  admissionReviewVersions: [v1]
  sideEffects: None
  clientConfig: {service: {namespace: shop, name: absent, path: /hidden-token}}
  objectSelector: {matchLabels: {guarded: "yes"}}
  rules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [serviceaccounts]}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: frozen}
spec:
  matchConstraints:
    resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [serviceaccounts]}]
  validations: [{expression: "namespaceObject.metadata.annotations['example.com/frozen'] != 'yes'"}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: frozen}
spec:
  policyName: frozen
  validationActions: [Deny]
  matchResources: {namespaceSelector: {matchExpressions: [{key: team, operator: Exists}]}}
