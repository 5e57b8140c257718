# Describes a step's input for editors and validators. Crossplane never installs it.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: kclinputs.krm.kcl.dev
spec:
  group: krm.kcl.dev
  names: {kind: KCLInput, listKind: KCLInputList, plural: kclinputs, singular: kclinput, categories: [crossplane]}
  scope: Namespaced
  versions:
    - name: v1alpha1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            apiVersion: {type: string}
            kind: {type: string}
            metadata: {type: object}
            spec:
              type: object
              properties:
                source:
                  description: KCL code, a path, or the address of a package in a registry, in git or on the web.
                  type: string
                config:
                  description: As the flags of `ken run`.
                  type: object
                  properties:
                    arguments: {type: array, items: {type: string}}
                    settings: {type: array, items: {type: string}}
                    overrides: {type: array, items: {type: string}}
                    pathSelectors: {type: array, items: {type: string}}
                    vendor: {type: boolean}
                    sortKeys: {type: boolean}
                    showHidden: {type: boolean}
                    disableNone: {type: boolean}
                    debug: {type: boolean}
                    strictRangeCheck: {type: boolean}
                dependencies:
                  description: Lines as under `[dependencies]` in kcl.mod.
                  type: string
                credentials:
                  description: For downloads. A step's credentials named kcl-registry take their place.
                  type: object
                  properties:
                    url: {type: string}
                    username: {type: string}
                    password: {type: string}
                params:
                  description: Added to what option("params") gives.
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                target:
                  description: What the program's output is applied to.
                  type: string
                  enum: [Default, Resources, PatchDesired, PatchResources, XR]
                  default: Default
                resources:
                  description: What the target PatchResources starts from.
                  type: array
                  items:
                    type: object
                    required: [name]
                    properties:
                      name: {type: string}
                      base: {type: object, x-kubernetes-preserve-unknown-fields: true}
