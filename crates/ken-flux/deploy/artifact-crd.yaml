apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: kclartifacts.krm.kcl.dev.fluxcd
spec:
  group: krm.kcl.dev.fluxcd
  names: {kind: KCLArtifact, listKind: KCLArtifactList, plural: kclartifacts, singular: kclartifact}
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
    - {name: Status, type: string, jsonPath: '.status.conditions[?(@.type=="Ready")].message'}
    - {name: Digest, type: string, jsonPath: .status.lastAttemptedRevisionDigest, priority: 1}
    schema:
      openAPIV3Schema:
        description: Publishes the objects that a KCL program renders as an ExternalArtifact of the same name.
        type: object
        properties:
          apiVersion: {type: string}
          kind: {type: string}
          metadata: {type: object}
          spec:
            type: object
            required: [interval, sourceRef]
            properties:
              sourceRef:
                description: The Flux source whose artifact holds the program.
                type: object
                required: [kind, name]
                properties:
                  apiVersion: {type: string}
                  kind: {type: string, enum: [OCIRepository, GitRepository, Bucket, ExternalArtifact]}
                  name: {type: string}
                  namespace: {description: That of the KCLArtifact if left out., type: string}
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
                description: ConfigMaps in this namespace whose keys option() reads. Later ones win. No Secret may enter an artifact.
                type: array
                items:
                  type: object
                  required: [kind, name]
                  properties:
                    kind: {type: string, enum: [ConfigMap]}
                    name: {type: string, minLength: 1, maxLength: 253}
                    optional: {description: Go on if it does not exist., type: boolean, default: false}
              interval:
                description: The time between renders while nothing changes.
                type: string
                pattern: ^([0-9]+(\.[0-9]+)?(ms|s|m|h))+$
              retryInterval:
                description: The longest wait after a failure. The interval if left out.
                type: string
                pattern: ^([0-9]+(\.[0-9]+)?(ms|s|m|h))+$
              timeout:
                description: Bounds each download and render. The interval less 30s if left out, and at least 30s.
                type: string
                pattern: ^([0-9]+(\.[0-9]+)?(ms|s|m|h))+$
              suspend:
                description: Publish nothing new.
                type: boolean
              targetNamespace:
                description: The namespace of objects that name none. That of the KCLArtifact if left out.
                type: string
                minLength: 1
                maxLength: 63
              commonMetadata:
                description: Set on every object, over its own.
                type: object
                properties:
                  annotations: {type: object, additionalProperties: {type: string}}
                  labels: {type: object, additionalProperties: {type: string}}
          status:
            type: object
            default: {observedGeneration: -1}
            properties:
              observedGeneration:
                description: The last generation that became ready.
                type: integer
                format: int64
              lastAppliedRevision:
                description: The last revision of the source that was published.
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
