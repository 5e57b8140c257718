# Values to try in a CRD: first at paths from its root, then under the keywords of any of its schemas.
metadata/name: [other.new.ken.test, Gadgets]
spec/group: [test, New.ken.test, ""]
spec/scope: [Cluster, namespaced, ""]
spec/preserveUnknownFields: [true, false]
spec/names/kind: [gadget, My_Kind, 1Up, ""]
spec/names/listKind: [Gadget, Route, Things, a.b]
spec/names/singular: [One, one, ""]
spec/names/shortNames: [[a, a], [A], [""]]
spec/names/categories: [[all], [a.b]]
spec/conversion:
- {}
- {strategy: webhook}
- {strategy: Webhook}
- {strategy: None, webhook: {conversionReviewVersions: [v1]}}
- {strategy: None, webhook: {conversionReviewVersions: []}}
- {strategy: Webhook, webhook: {conversionReviewVersions: [v1], clientConfig: {service: {name: a, namespace: b}}}}
- {strategy: Webhook, webhook: {conversionReviewVersions: [v2], clientConfig: {service: {name: a, namespace: b}}}}
- {strategy: Webhook, webhook: {conversionReviewVersions: [v1, v1], clientConfig: {service: {name: a, namespace: b}}}}
- {strategy: Webhook, webhook: {conversionReviewVersions: [v1], clientConfig: {service: {name: a, port: 0}}}}
- {strategy: Webhook, webhook: {conversionReviewVersions: [v1], clientConfig: {}}}
spec/versions: [[]]
spec/versions/0/name: [V1, v1.0, "1", v1alpha1]
spec/versions/0/served: [false]
spec/versions/0/storage: [false]
spec/versions/0/deprecated: [true, false]
spec/versions/0/deprecationWarning: ["", gone, "a\nb"]
spec/versions/0/schema: [{}]
spec/versions/0/subresources:
- {status: {}}
- {scale: {}}
- {scale: {specReplicasPath: .status.a, statusReplicasPath: .status.b}}
- {scale: {specReplicasPath: .spec.a, statusReplicasPath: .status.b, labelSelectorPath: .a}}
spec/versions/0/additionalPrinterColumns:
- [{name: A, type: date, jsonPath: ., format: date-time, priority: 1}]
- [{name: A, type: bool, jsonPath: .a}]
- [{name: A, type: string, jsonPath: a}]
- [{type: string, jsonPath: .a, format: uri}]
spec/versions/0/selectableFields:
- [{jsonPath: .spec.min}]
- [{jsonPath: .spec.size}, {jsonPath: .spec.size}]
- [{jsonPath: .spec}]
- [{jsonPath: .metadata.name}]
- [{jsonPath: .spec.labels.a}]
- [{jsonPath: "['address']"}]
status: [{}, {storedVersions: [v9], acceptedNames: {kind: "", plural: ""}, conditions: null}]
---
type: [string, integer, object, array, "null", int, "", [string]]
format: [date-time, byte, other]
description: [words, 1]
title: [words]
example: [1]
nullable: [true, false]
default: [1, 7, a, M, {}, {other: 1}, [], [a, a], null, {apiVersion: v1, kind: Pod}, {limit: a}]
enum: [[a], [1, a], []]
required: [[a], [], true]
minimum: [2, a]
exclusiveMinimum: [true, 1]
maxLength: [0, 100000, -1]
maxItems: [0, 100000]
maxProperties: [0, 100000]
multipleOf: [0]
pattern: ["^a", "(?!a)", "["]
uniqueItems: [true, false]
items: [{}, {type: string}, [{type: string}], [], {type: string, other: 1}]
properties: [{}, {a: {}}, {a: {type: string}}, {metadata: {type: string}}, {kind: {type: integer}}, {a: null}]
additionalProperties: [true, false, {}, {type: string}, {type: string, default: 1}, 1]
allOf: [[], [{type: string}], [{minLength: 1}], [{anyOf: [{type: integer}, {type: string}]}], [{properties: {a: {}}}]]
anyOf: [[{type: integer}, {type: string}], [{type: string}, {type: integer}], [{nullable: true}], [{items: {}}]]
oneOf: [[{required: [a]}], [{additionalProperties: false}], [{default: false}], [{properties: {metadata: {}}}]]
not: [{}, {description: words}, {x-kubernetes-validations: [{rule: "true"}]}]
$ref: [a, ""]
$schema: [a]
id: [a]
const: [a]
definitions: [{}, {a: {type: string}}]
dependencies: [{}, {a: [b]}]
patternProperties: [{a: {type: string}}]
additionalItems: [false]
x-kubernetes-preserve-unknown-fields: [true, false]
x-kubernetes-embedded-resource: [true, false]
x-kubernetes-int-or-string: [true, false]
x-kubernetes-list-type: [atomic, set, map, other, ""]
x-kubernetes-list-map-keys: [[], [name], [port], [port, port], [kind]]
x-kubernetes-map-type: [atomic, granular, other]
x-kubernetes-validations:
- [{rule: "true"}]
- [{rule: "false"}]
- [{rule: " "}]
- [{message: words}]
- [{rule: "self == oldSelf"}]
- [{rule: "self != oldSelf"}]
- [{rule: "size(self) > 0"}]
- [{rule: "self.contains(self)"}]
- [{rule: "self.all(x, x == x)"}]
- [{rule: "oldSelf.hasValue()", optionalOldSelf: true}]
- [{rule: "true", optionalOldSelf: false}]
- [{rule: "true ||\nfalse"}]
- [{rule: "true\n", message: "a\nb"}]
- [{rule: "true", message: " "}]
- [{rule: "true", messageExpression: "'a' + string(self)"}]
- [{rule: "true", messageExpression: "1"}]
- [{rule: "true", messageExpression: " "}]
- [{rule: "true", reason: Wrong}]
- [{rule: "true", fieldPath: .spec}]
- [{rule: "true", fieldPath: "['a.b']"}]
- [{rule: "true", fieldPath: "[0]"}]
