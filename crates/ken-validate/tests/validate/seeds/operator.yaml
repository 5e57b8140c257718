apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: databases.mutants.ken.test}
spec:
  group: mutants.ken.test
  scope: Namespaced
  names: {kind: Database, plural: databases}
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          required: [spec]
          properties:
            spec:
              type: object
              required: [engine, size]
              x-kubernetes-validations:
                - {rule: "self.standbys < self.replicas", message: one replica must be the primary}
                - {rule: "!has(self.backup) || self.engine != 'redis'"}
              properties:
                engine: {type: string, enum: [postgres, mysql, redis]}
                replicas: {type: integer, minimum: 1, maximum: 100, default: 3}
                standbys: {type: integer, minimum: 0, default: 0}
                size:
                  x-kubernetes-int-or-string: true
                  x-kubernetes-validations: [{rule: "type(self) == int || isQuantity(self)"}]
                host: {type: string, pattern: "^[a-z][a-z0-9.-]*$", maxLength: 63, nullable: true}
                network: {type: string, format: cidr}
                zones: {type: array, x-kubernetes-list-type: set, minItems: 1, maxItems: 3, items: {type: string, minLength: 1}}
                settings: {type: object, maxProperties: 2, additionalProperties: {type: string}}
                extra: {type: object, x-kubernetes-preserve-unknown-fields: true}
                backup:
                  type: object
                  oneOf: [{required: [bucket]}, {required: [claim]}]
                  properties: {bucket: {type: string}, claim: {type: string}, enabled: {type: boolean}, since: {type: string, format: date-time}}
                users:
                  type: array
                  maxItems: 10
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys: [name, role]
                  items:
                    type: object
                    required: [name]
                    properties:
                      name: {type: string, maxLength: 20, x-kubernetes-validations: [{rule: "!self.startsWith('system')"}]}
                      role: {type: string, default: reader}
---
apiVersion: mutants.ken.test/v1
kind: Database
metadata: {name: orders, labels: {app: orders}, finalizers: [cleanup]}
spec:
  engine: postgres
  replicas: 3
  standbys: 2
  size: 10Gi
  host: orders.internal
  network: 10.0.0.0/8
  zones: [a, b]
  settings: {max_connections: "100"}
  extra: {anything: [1, {goes: true}]}
  backup: {bucket: backups, enabled: true, since: "2030-01-31T12:00:00Z"}
  users: [{name: app, role: writer}, {name: app}]
---
apiVersion: mutants.ken.test/v1
kind: Database
metadata: {name: cache}
spec: {engine: redis, size: 1024, standbys: 1}
