apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: backupplans.database.example.com
spec:
  group: database.example.com
  names:
    kind: BackupPlan
    plural: backupplans
  scope: Cluster
  versions:
    - name: v1beta1
      served: true
      storage: true
      subresources:
        status: {}
      schema:
        openAPIV3Schema:
          description: Daily snapshots of a database server.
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
                forProvider:
                  type: object
                  required: [region, instanceId, retentionDays]
                  properties:
                    region:
                      type: string
                    instanceId:
                      description: The status.atProvider.id of an Instance.
                      type: string
                    retentionDays:
                      type: integer
                      minimum: 1
                      maximum: 35
            status:
              type: object
              x-kubernetes-preserve-unknown-fields: true
