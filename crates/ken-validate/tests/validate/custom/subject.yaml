# What the rules in expressions.txt run on: the schema of `self`, then its value.
type: object
required: [s]
properties:
  s: {type: string, maxLength: 20}
  text: {type: string}
  absent: {type: string, maxLength: 10}
  choice: {type: string, enum: [small, enormous]}
  nothing: {type: string, maxLength: 5, nullable: true}
  i: {type: integer}
  d: {type: number}
  whole: {type: number}
  b: {type: boolean}
  port: {x-kubernetes-int-or-string: true}
  percent: {x-kubernetes-int-or-string: true, maxLength: 4}
  blob: {type: string, format: byte, maxLength: 16}
  plus: {type: string, format: byte, maxLength: 16}
  wait: {type: string, format: duration}
  day: {type: string, format: date}
  at: {type: string, format: date-time}
  ints: {type: array, maxItems: 10, items: {type: integer}}
  doubles: {type: array, maxItems: 10, items: {type: number}}
  none: {type: array, maxItems: 10, items: {type: integer}}
  words: {type: array, maxItems: 10, items: {type: string, maxLength: 30}}
  many: {type: array, items: {type: string}}
  set: {type: array, maxItems: 10, x-kubernetes-list-type: set, items: {type: string, maxLength: 5}}
  keyed:
    type: array
    maxItems: 5
    x-kubernetes-list-type: map
    x-kubernetes-list-map-keys: [name]
    items:
      type: object
      required: [name]
      properties: {name: {type: string, maxLength: 8}, size: {type: integer, default: 7}, note: {type: string, maxLength: 8}}
  labels: {type: object, maxProperties: 8, additionalProperties: {type: string, maxLength: 12}}
  open: {type: object, additionalProperties: {type: integer}}
  inner: {type: object, properties: {a: {type: integer}, deep: {type: object, properties: {z: {type: integer}}}}}
  twin: {type: object, properties: {a: {type: integer}}}
  free: {x-kubernetes-preserve-unknown-fields: true}
  kept: {type: object, x-kubernetes-preserve-unknown-fields: true, properties: {a: {type: integer}}}
  resource: {type: object, x-kubernetes-embedded-resource: true, x-kubernetes-preserve-unknown-fields: true}
  namespace: {type: integer}
  with_one: {type: integer}
  with__two: {type: integer}
  a-b.c/d: {type: integer}
---
s: héllo wörld
text: a,b,,c
choice: small
nothing: null
i: 5
d: 2.5
whole: 3
b: true
port: 80
percent: 50%
blob: aGk=
plus: +/+/
wait: 2 days 3h
day: "2024-02-29"
at: "2024-03-10T23:30:15.25+02:00"
ints: [3, 1, 2]
doubles: [1, 2.5]
none: []
words: [b, a, b]
many: [x]
set: [p, q]
keyed: [{name: a, note: first}, {name: b, size: 1}]
labels: {app: web, a.b/c: x}
open: {k: 1}
inner: {a: 1}
twin: {a: 1}
free: {a: 1}
kept: {a: 1, other: 2}
resource: {apiVersion: v1, kind: Pod, metadata: {name: p, labels: {a: b}}, spec: {}}
namespace: 1
with_one: 2
with__two: 3
a-b.c/d: 4
