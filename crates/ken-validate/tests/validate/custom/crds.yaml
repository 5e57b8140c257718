# Between them these use every keyword that a CRD's schema can have.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: gadgets.custom.ken.test}
spec:
  group: custom.ken.test
  scope: Namespaced
  names: {kind: Gadget, plural: gadgets, singular: gadget, shortNames: [gg], categories: [toys]}
  conversion: {strategy: None}
  versions:
  - name: v1
    served: true
    storage: true
    subresources:
      status: {}
      scale: {specReplicasPath: .spec.replicas, statusReplicasPath: .status.replicas, labelSelectorPath: .spec.selector}
    additionalPrinterColumns: [{name: Size, type: string, jsonPath: .spec.size}]
    selectableFields: [{jsonPath: .spec.size}]
    schema:
      openAPIV3Schema:
        type: object
        required: [spec]
        properties:
          metadata: {type: object, properties: {name: {type: string, maxLength: 10}}}
          spec:
            type: object
            required: [size]
            properties:
              size: {type: string, enum: [S, M, A], default: M}
              replicas: {type: integer, format: int32}
              selector: {x-kubernetes-int-or-string: true}
              level: {type: integer, enum: [1, 2], nullable: true}
              count: {type: integer, minimum: 0, maximum: 6, exclusiveMaximum: true, multipleOf: 2}
              ratio: {type: number, minimum: 0.5, exclusiveMinimum: true, maximum: 443.5}
              step: {type: number, multipleOf: 0.5}
              name: {type: string, minLength: 1, maxLength: 3, pattern: '^\w+$'}
              note: {type: string, nullable: true, default: none}
              at: {type: string, format: date-time}
              amount:
                x-kubernetes-int-or-string: true
                anyOf: [{type: integer}, {type: string}]
                pattern: ^[0-9]+(%|Gi)$
              tags: {type: array, minItems: 1, maxItems: 3, x-kubernetes-list-type: set, items: {type: string}}
              grid: {type: array, items: {type: array, items: {type: integer, default: 0}}}
              pairs:
                type: array
                x-kubernetes-list-type: set
                items: {type: object, x-kubernetes-map-type: atomic, properties: {a: {type: string}}}
              ports: &ports
                type: array
                x-kubernetes-list-type: map
                x-kubernetes-list-map-keys: [port, protocol]
                items:
                  type: object
                  required: [port]
                  properties: {port: {type: integer}, protocol: {type: string, enum: [TCP, UDP], default: TCP}}
              labels: {type: object, minProperties: 1, maxProperties: 2, additionalProperties: {type: string}}
              weights: {type: object, additionalProperties: {type: integer, default: 1}}
          status:
            type: object
            required: [replicas]
            properties:
              replicas: {type: integer, minimum: 1}
              at: {type: string, format: date-time}
              ports: *ports
              last: {type: object, x-kubernetes-embedded-resource: true, x-kubernetes-preserve-unknown-fields: true}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: bundles.custom.ken.test}
spec:
  group: custom.ken.test
  scope: Cluster
  names: {kind: Bundle, plural: bundles}
  versions:
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        type: object
        not: {required: [anything, closed]}
        properties:
          anything: {x-kubernetes-preserve-unknown-fields: true}
          empty: {type: object, maxProperties: 1}
          open: {type: object, additionalProperties: true}
          closed: {type: object, additionalProperties: false}
          kept:
            type: object
            x-kubernetes-preserve-unknown-fields: true
            required: [loose]
            properties:
              strict: {type: object, properties: {a: {type: string}}}
              loose: {x-kubernetes-preserve-unknown-fields: true, properties: {a: {type: string}}}
          template: {type: object, x-kubernetes-embedded-resource: true, x-kubernetes-preserve-unknown-fields: true}
          typed:
            type: object
            x-kubernetes-embedded-resource: true
            properties:
              kind: {type: string}
              metadata: {type: object, properties: {name: {type: string, maxLength: 3}}}
              spec: {type: string}
          source:
            type: object
            properties: {git: {type: string}, oci: {type: string}, path: {type: string}}
            oneOf: [{required: [git]}, {required: [oci]}]
            allOf: [{properties: {path: {pattern: ^/}}}]
          address: {type: string, anyOf: [{format: ipv4}, {format: ipv6}, {enum: [web]}]}
          retry: {type: object, default: {}, properties: {limit: {type: integer, default: 3}}, required: []}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: routes.custom.ken.test}
spec:
  group: custom.ken.test
  scope: Namespaced
  names: {kind: Route, plural: routes}
  conversion:
    strategy: None
  versions:
  - name: v1
    served: true
    storage: true
    deprecated: true
    deprecationWarning: use another kind
    subresources: {status: {}}
    schema:
      openAPIV3Schema:
        type: object
        x-kubernetes-validations:
        - {rule: "!self.metadata.name.startsWith('1') && self.kind == 'Route' && !has(self.status)"}
        properties:
          status: {type: object, x-kubernetes-validations: [{rule: "false"}]}
          spec:
            type: object
            x-kubernetes-validations:
            - rule: "!has(self.max) || self.min <= self.max"
              messageExpression: "'min is above %d'.format([self.max])"
              fieldPath: .min
              reason: FieldValueForbidden
            - {rule: "self.?mode.orValue('a') != 'b' || has(self.timeout)", message: mode b needs a timeout}
            - {rule: "has(self.raw) == has(self.raw) && (has(self.note) ? self.note != '' : true)"}
            properties:
              min: {type: integer, default: 1}
              max: {type: integer}
              note: {type: string, nullable: true}
              raw: {type: object, x-kubernetes-preserve-unknown-fields: true}
              mode: {type: string, enum: [a, b], x-kubernetes-validations: [{rule: self != oldSelf}]}
              owner:
                type: string
                x-kubernetes-validations: [{rule: "oldSelf.hasValue() || self.size() > 2", optionalOldSelf: true}]
              timeout: {type: string, format: duration, x-kubernetes-validations: [{rule: "self >= duration('1m')"}]}
              share: {type: number, nullable: true, x-kubernetes-validations: [{rule: self / 4.0 < 1.0}]}
              surge:
                x-kubernetes-int-or-string: true
                x-kubernetes-validations: [{rule: "type(self) == int ? self > 0 : isQuantity(self)"}]
              hosts:
                type: object
                maxProperties: 4
                x-kubernetes-validations: [{rule: "self.all(key, key != 'web')"}]
                additionalProperties:
                  type: string
                  maxLength: 20
                  x-kubernetes-validations: [{rule: "isIP(self) || isURL(self) || self.matches('^[a-z]+$')"}]
              backends:
                type: array
                maxItems: 4
                x-kubernetes-validations: [{rule: "self.all(a, self.exists_one(b, a.name == b.name))"}]
                items:
                  type: object
                  x-kubernetes-validations: [{rule: "self.kind != 'Service' || self.port > 0"}]
                  properties:
                    name: {type: string, maxLength: 20}
                    kind: {type: string, enum: [Service, Bucket], default: Service}
                    port: {type: integer}
