apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: instances.database.example.com
spec:
  group: database.example.com
  names:
    kind: Instance
    plural: instances
  scope: Cluster
  versions:
    - name: v1beta1
      served: true
      storage: true
      subresources:
        status: {}
      schema:
        openAPIV3Schema:
          description: A database server of a made-up provider.
          type: object
          required: [spec]
          properties:
            spec:
              type: object
              required: [forProvider]
              properties:
                deletionPolicy:
                  description: Orphan keeps the cloud resource when this object is deleted.
                  type: string
                  enum: [Delete, Orphan]
                  default: Delete
                writeConnectionSecretToRef:
                  type: object
                  required: [name, namespace]
                  properties:
                    name: {type: string}
                    namespace: {type: string}
                forProvider:
                  type: object
                  required: [region, engine, engineVersion, allocatedStorage]
                  properties:
                    region:
                      type: string
                      x-kubernetes-validations:
                        - rule: self == oldSelf
                          message: a database cannot move to another region
                    engine:
                      type: string
                      enum: [postgres, mysql]
                    engineVersion:
                      type: string
                    allocatedStorage:
                      description: In gigabytes.
                      type: integer
                      minimum: 20
                    storageEncrypted:
                      type: boolean
                    deletionProtection:
                      type: boolean
            status:
              type: object
              x-kubernetes-preserve-unknown-fields: true
