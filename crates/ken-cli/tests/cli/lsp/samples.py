CRD = """\
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: shops.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Shop, plural: shops}
  versions:
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        type: object
        description: A shop sells things.
        properties:
          spec:
            type: object
            required: [tills]
            properties:
              host:
                type: string
                description: "Such as *.example.com or <name>, see `a_b<c>`.\\nfilter: not an attribute ![x](y)"
              filter: {type: string}
              x-zone: {type: string}
              open: {type: boolean}
              tills:
                type: array
                items:
                  type: object
                  properties:
                    type: {type: string, enum: [Cash, Card], description: How customers pay.}
                    limits:
                      type: object
                      properties:
                        daily: {type: integer, default: 10}
              byCity:
                type: object
                additionalProperties:
                  type: object
                  properties:
                    staff: {type: integer}
"""

MODELS = '''\
schema Port:
    """A port to listen on."""
    number: int
    # What is spoken on it.
    protocol?: "TCP" | "UDP"

schema App:
    name: str
    ports?: [Port]
    main?: Port
'''
