apiVersion: apiextensions.crossplane.io/v1
kind: CompositeResourceDefinition
metadata:
  name: xpostgresinstances.platform.example.com
spec:
  group: platform.example.com
  names:
    kind: XPostgresInstance
    plural: xpostgresinstances
  claimNames:
    kind: PostgresInstance
    plural: postgresinstances
  versions:
    - name: v1alpha1
      served: true
      referenceable: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              required: [storageGB]
              properties:
                storageGB:
                  description: The size of the database's disk. It can only grow.
                  type: integer
                  minimum: 20
                  maximum: 1000
                  x-kubernetes-validations:
                    - rule: self >= oldSelf
                      message: storage cannot shrink
            status:
              type: object
              properties:
                address:
                  description: The database's host name, once it has one.
                  type: string
