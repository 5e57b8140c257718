# Only the fields that the platform uses. Do not apply this in place of the project's own CRD.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: authorizationpolicies.security.istio.io
spec:
  group: security.istio.io
  scope: Namespaced
  names: {kind: AuthorizationPolicy, plural: authorizationpolicies}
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
              selector:
                type: object
                properties:
                  matchLabels: {type: object, additionalProperties: {type: string}}
              action: {type: string, enum: [ALLOW, DENY, AUDIT, CUSTOM]}
              rules:
                type: array
                items:
                  type: object
                  properties:
                    from:
                      type: array
                      items:
                        type: object
                        properties:
                          source:
                            type: object
                            properties:
                              principals: {type: array, items: {type: string}}
                              namespaces: {type: array, items: {type: string}}
                    to:
                      type: array
                      items:
                        type: object
                        properties:
                          operation:
                            type: object
                            properties:
                              ports: {type: array, items: {type: string}}
