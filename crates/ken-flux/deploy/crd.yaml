apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: kclruns.krm.kcl.dev.fluxcd
spec:
  group: krm.kcl.dev.fluxcd
  names: {kind: KCLRun, listKind: KCLRunList, plural: kclruns, singular: kclrun}
  scope: Namespaced
  versions:
  - name: v1alpha1
    served: true
    storage: true
    subresources:
      status: {}
    additionalPrinterColumns:
    - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
    - {name: Ready, type: string, jsonPath: '.status.conditions[?(@.type=="Ready")].status'}
    - {name: Rollout, type: string, jsonPath: .status.rollout.phase}
    - {name: Status, type: string, jsonPath: '.status.conditions[?(@.type=="Ready")].message'}
    - {name: Digest, type: string, jsonPath: .status.lastAttemptedRevisionDigest, priority: 1}
    schema:
      openAPIV3Schema:
        description: Keeps the objects that a KCL program renders in the cluster.
        type: object
        properties:
          apiVersion: {type: string}
          kind: {type: string}
          metadata: {type: object}
          spec:
            type: object
            required: [interval, prune, sourceRef]
            properties:
              sourceRef:
                description: The Flux source whose artifact holds the program.
                type: object
                required: [kind, name]
                properties:
                  apiVersion: {type: string}
                  kind: {type: string, enum: [OCIRepository, GitRepository, Bucket, ExternalArtifact]}
                  name: {type: string}
                  namespace: {description: That of the KCLRun if left out., type: string}
              path:
                description: The program's folder or file in the artifact. The root if left out.
                type: string
              config:
                description: The flags of the render.
                type: object
                properties:
                  arguments:
                    description: NAME=VALUE for option(). These win over argumentsReferences.
                    type: array
                    items: {type: string}
                  settings:
                    description: Settings files to read in place of kcl.yaml, starting at path.
                    type: array
                    items: {type: string}
                  overrides:
                    description: Changes to the program, as in app.replicas=3.
                    type: array
                    items: {type: string}
                  pathSelectors:
                    description: Render only these variables.
                    type: array
                    items: {type: string}
                  vendor: {description: A vendor folder is used whether or not this is set., type: boolean}
                  sortKeys: {description: Sort the keys of the output., type: boolean}
                  showHidden: {description: Render names that start with an underscore too., type: boolean}
                  disableNone: {description: Leave out attributes that are None., type: boolean}
              policies:
                description: What the objects are held to. Each is a folder or file, starting at path, or a dependency's name.
                type: array
                items: {type: string, minLength: 1}
              argumentsReferences:
                description: ConfigMaps and Secrets in this namespace whose keys option() reads. Later ones win.
                type: array
                items:
                  type: object
                  required: [kind, name]
                  properties:
                    kind: {type: string, enum: [Secret, ConfigMap]}
                    name: {type: string, minLength: 1, maxLength: 253}
                    optional: {description: Go on if it does not exist., type: boolean, default: false}
              decryption:
                description: Decrypt the rendered objects that SOPS has encrypted. The program sees only ciphertext.
                type: object
                required: [provider]
                properties:
                  provider: {type: string, enum: [sops]}
                  secretRef:
                    description: A Secret in this namespace with age keys, each under a name that ends in .agekey.
                    type: object
                    required: [name]
                    properties:
                      name: {type: string, minLength: 1, maxLength: 253}
                  serviceAccountName: {description: Flux has it for a cloud's key service. It is not used., type: string}
              interval:
                description: The time between checks for drift.
                type: string
                pattern: ^([0-9]+(\.[0-9]+)?(ms|s|m|h))+$
              retryInterval:
                description: The longest wait after a failure. The interval if left out.
                type: string
                pattern: ^([0-9]+(\.[0-9]+)?(ms|s|m|h))+$
              timeout:
                description: Bounds each download, render and wait. The interval less 30s if left out, and at least 30s.
                type: string
                pattern: ^([0-9]+(\.[0-9]+)?(ms|s|m|h))+$
              suspend:
                description: Change nothing, even when this KCLRun is deleted.
                type: boolean
              prune:
                description: Delete objects that are no longer rendered, and all of them with this KCLRun.
                type: boolean
              force:
                description: Delete and create an object again when an immutable field changes.
                type: boolean
                default: false
              targetNamespace:
                description: The namespace of objects that name none. That of the KCLRun if left out.
                type: string
                minLength: 1
                maxLength: 63
              commonMetadata:
                description: Set on every object, over its own.
                type: object
                properties:
                  annotations: {type: object, additionalProperties: {type: string}}
                  labels: {type: object, additionalProperties: {type: string}}
              dependsOn:
                description: KCLRuns, and Flux's Kustomizations and HelmReleases, that must be ready first.
                type: array
                items:
                  type: object
                  required: [name]
                  properties:
                    apiVersion: {description: The kind alone decides., type: string}
                    kind: {description: KCLRun if left out., type: string, enum: [KCLRun, Kustomization, HelmRelease]}
                    name: {type: string}
                    namespace: {type: string}
              wait:
                description: Be ready only once every object is healthy. It takes the place of healthChecks.
                type: boolean
              healthChecks:
                description: Be ready only once these objects are healthy.
                type: array
                items:
                  type: object
                  required: [kind, name]
                  properties:
                    apiVersion: {type: string}
                    kind: {type: string}
                    name: {type: string}
                    namespace: {type: string}
              healthCheckExprs:
                description: CEL expressions that judge a kind in place of kstatus. An object's top-level fields are the variables.
                type: array
                items:
                  type: object
                  required: [apiVersion, current]
                  properties:
                    apiVersion: {description: Only its group counts., type: string}
                    kind: {description: Every kind of the group if left out., type: string}
                    inProgress: {description: True while the object is not ready yet. It is tried first., type: string}
                    failed: {description: True when waiting will not help. It is tried second., type: string}
                    current: {description: True when the object is healthy., type: string}
              rollout:
                description: Applies each change to a few services first, and stops if they become unhealthy.
                type: object
                required: [groupBy, steps]
                properties:
                  groupBy:
                    description: The label that, with the namespace, names an object's service.
                    type: string
                    minLength: 1
                    maxLength: 317
                  first:
                    description: The services with an object that this label selector selects go first.
                    type: object
                    properties:
                      matchLabels: {type: object, additionalProperties: {type: string}}
                      matchExpressions:
                        type: array
                        items:
                          type: object
                          required: [key, operator]
                          properties:
                            key: {type: string}
                            operator: {type: string, enum: [In, NotIn, Exists, DoesNotExist]}
                            values: {type: array, items: {type: string}}
                  steps:
                    description: A last step with the rest follows these.
                    type: array
                    minItems: 1
                    maxItems: 100
                    items:
                      type: object
                      required: [percent]
                      properties:
                        percent:
                          description: The share of the changed services that have the change after this step.
                          type: integer
                          minimum: 1
                          maximum: 100
                        pause:
                          description: How long they must stay healthy.
                          type: string
                          pattern: ^([0-9]+(\.[0-9]+)?(ms|s|m|h))+$
                        approval:
                          description: Then wait for the annotation krm.kcl.dev.fluxcd/approve-rollout.
                          type: boolean
                  metrics:
                    description: Prometheus queries, each of whose values must stay within bounds. No data is no pass.
                    type: array
                    maxItems: 20
                    items:
                      type: object
                      required: [name, address, query]
                      x-kubernetes-validations:
                      - {rule: has(self.min) || has(self.max), message: a metric needs min or max}
                      - {rule: '!has(self.min) || !has(self.max) || self.min <= self.max', message: min is above max}
                      properties:
                        name: {type: string, minLength: 1, maxLength: 63}
                        address: {description: One of the controller's --allowed-metric-addresses., type: string}
                        query:
                          description: 'PromQL. With {{namespace}} or {{service}} in it, it runs for each service that is reached.'
                          type: string
                          minLength: 1
                        min: {type: number}
                        max: {type: number}
                  onFailure:
                    description: Whether the services that were reached are put back. Rollback if left out.
                    type: string
                    enum: [Rollback, Halt]
              serviceAccountName:
                description: The service account in this namespace as which objects are read and written.
                type: string
                minLength: 1
                maxLength: 253
              kubeConfig:
                description: Another cluster to apply to.
                type: object
                required: [secretRef]
                properties:
                  secretRef:
                    type: object
                    required: [name]
                    properties:
                      name: {type: string}
                      key: {description: If left out it is value or value.yaml., type: string}
              persistentClient:
                description: Keep the connection to the cluster of kubeConfig between reconciles. True if left out.
                type: boolean
          status:
            type: object
            default: {observedGeneration: -1}
            properties:
              observedGeneration:
                description: The last generation that became ready.
                type: integer
                format: int64
              lastAppliedRevision:
                description: The last revision that became ready.
                type: string
              lastAttemptedRevision:
                description: The last revision that was tried.
                type: string
              lastAttemptedRevisionDigest:
                description: The digest of what that revision rendered, as in a receipt of ken render.
                type: string
              lastHandledReconcileAt:
                description: The last value of the annotation reconcile.fluxcd.io/requestedAt that was acted on.
                type: string
              rollout:
                description: The latest roll-out.
                type: object
                properties:
                  phase:
                    type: string
                    enum: [Progressing, AwaitingMetrics, Paused, AwaitingApproval, RollingBack, RolledBack, Halted, Complete]
                  name: {description: 'What the annotations that approve, abort and retry it must name.', type: string}
                  message: {description: 'What it waits for, or why it stopped.', type: string}
                  step: {description: Counted from 1., type: integer, minimum: 0}
                  steps: {type: integer, minimum: 0}
                  services: {description: How many services it changes., type: integer, minimum: 0}
                  reachedServices: {description: How many of them are in the steps so far., type: integer, minimum: 0}
                  waitedSeconds: {description: How long this step has waited for health or data., type: integer, minimum: 0}
                  pausedSeconds: {description: How much of this step's pause has passed., type: integer, minimum: 0}
                  lastGood:
                    description: The stored render that services have until they are reached.
                    type: object
                    properties:
                      revision: {type: string}
                      id: {type: string}
                      parts: {type: integer, minimum: 0}
                  candidate:
                    description: The stored render that is rolled out, or has failed.
                    type: object
                    properties:
                      revision: {type: string}
                      id: {type: string}
                      parts: {type: integer, minimum: 0}
              inventory:
                description: The objects that this KCLRun has applied, or was about to.
                type: object
                required: [entries]
                properties:
                  entries:
                    type: array
                    items:
                      type: object
                      required: [id, v]
                      properties:
                        id: {description: NAMESPACE_NAME_GROUP_KIND, type: string}
                        v: {description: The version of its API., type: string}
              conditions:
                type: array
                items:
                  type: object
                  required: [lastTransitionTime, message, reason, status, type]
                  properties:
                    type: {type: string, maxLength: 316}
                    status: {type: string, enum: ['True', 'False', Unknown]}
                    reason: {type: string, minLength: 1, maxLength: 1024, pattern: '^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$'}
                    message: {type: string, maxLength: 32768}
                    observedGeneration: {type: integer, format: int64, minimum: 0}
                    lastTransitionTime: {type: string, format: date-time}
