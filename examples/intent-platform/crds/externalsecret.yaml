# Only the fields that the platform uses. Do not apply this in place of the project's own CRD.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: externalsecrets.external-secrets.io
spec:
  group: external-secrets.io
  scope: Namespaced
  names: {kind: ExternalSecret, plural: externalsecrets}
  versions:
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec:
            type: object
            properties:
              refreshInterval: {type: string}
              secretStoreRef:
                type: object
                properties:
                  kind: {type: string, enum: [SecretStore, ClusterSecretStore]}
                  name: {type: string}
              target:
                type: object
                properties:
                  name: {type: string}
              data:
                type: array
                items:
                  type: object
                  required: [secretKey, remoteRef]
                  properties:
                    secretKey: {type: string}
                    remoteRef:
                      type: object
                      required: [key]
                      properties:
                        key: {type: string}
