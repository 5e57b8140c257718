# One program, and the verdict that every host of the gate must give on it. docs/gate.md has the rules.
#
# The hosts are render, sandbox, argocd, krm (with --validate), krm-unvalidated, compose, diff (the new side), report,
# test, vet (on the objects that `ken run` prints), function and controller. A host may say something else only under
# `differences`, with the reason. `crates/ken-flux/tests/flux/hosts` runs the table.
name: a sound program
program: |
  items = [{apiVersion = "v1", kind = "ConfigMap", metadata.name = "web", data.word = "None"}]
verdict: passes
gives: [web, None]
---
name: Undefined in a text
program: |
  _db = {zone = "north"}
  items = [{apiVersion = "v1", kind = "ConfigMap", metadata.name = "web", data.host = "db.${_db.region}.svc"}]
verdict: error[undefined-in-text]
differences:
  - {hosts: [vet], verdict: passes, why: In YAML it is ordinary text.}
---
name: None in a text
program: |
  items = [{apiVersion = "v1", kind = "ConfigMap", metadata.name = "web", data.image = "web:{}".format(option("tag"))}]
verdict: error[none-in-text]
differences:
  - {hosts: [vet], verdict: passes, why: In YAML it is ordinary text.}
---
name: None as a password
program: |
  items = [{apiVersion = "v1", kind = "Secret", metadata.name = "login", stringData.password = option("password")}]
verdict: error[blank-value]
---
name: an object beside items
program: |
  database = {apiVersion = "v1", kind = "ConfigMap", metadata.name = "database"}
  items = [{apiVersion = "v1", kind = "ServiceAccount", metadata.name = "web"}]
verdict: error[object-left-out]
differences:
  - {hosts: [vet], verdict: passes, why: YAML does not show what it lacks.}
---
name: an object lost to a second stream
program: |
  import manifests

  manifests.yaml_stream([{apiVersion = "v1", kind = "ConfigMap", metadata.name = "database"}])
  manifests.yaml_stream([{apiVersion = "v1", kind = "ConfigMap", metadata.name = "web"}])
verdict: error[object-left-out]
differences:
  - {hosts: [vet], verdict: passes, why: YAML does not show what it lacks.}
---
name: an uncalled lambda in items
program: |
  _database = lambda {
      {apiVersion = "v1", kind = "ConfigMap", metadata.name = "database"}
  }
  items = [{apiVersion = "v1", kind = "ConfigMap", metadata.name = "web"}, _database]
verdict: error[object-left-out]
differences:
  - {hosts: [vet], verdict: passes, why: YAML does not show what it lacks.}
---
name: a missing key in items
program: |
  _all = {web = {apiVersion = "v1", kind = "ConfigMap", metadata.name = "web"}}
  items = [_all.web, _all.database]
verdict: error[object-left-out]
differences:
  - {hosts: [vet], verdict: passes, why: YAML does not show what it lacks.}
---
name: no object on purpose, and a base beside items
program: |
  base = {apiVersion = "v1", kind = "ConfigMap", metadata.name = "base"}
  _extras = {}
  items = [base | {metadata.name = "north"}, None, Undefined, _extras?.cache]
verdict: passes
gives: [north]
---
name: a missing key that empties a selector
program: |
  _client = {labels.app = "web"}
  items = [{
      apiVersion = "networking.k8s.io/v1"
      kind = "NetworkPolicy"
      metadata.name = "from-web"
      spec.podSelector = {}
      spec.ingress = [{from = [{podSelector.matchLabels = _client.tags}]}]
  }]
verdict: error[empty-selector]
differences:
  - {hosts: [vet], verdict: passes, why: In YAML the selector is written empty.}
---
name: a misspelt key
program: |
  _app = {level = "debug"}
  items = [{apiVersion = "v1", kind = "ConfigMap", metadata.name = "web", data = {mode = "live", level = _app.levle}}]
verdict: error[misspelt-key]
differences:
  - {hosts: [vet], verdict: passes, why: YAML does not show what it lacks.}
---
name: keys that start with an underscore and are data
program: |
  import json

  _data = {"_quoted" = "a"} | json.decode('{"_decoded": "b"}')
  items = [{apiVersion = "v1", kind = "ConfigMap", metadata.name = "web", data = _data}]
verdict: passes
gives: [_quoted, _decoded]
---
name: an unquoted key that starts with an underscore
program: |
  items = [{apiVersion = "v1", kind = "ConfigMap", metadata.name = "web", data = {_JAVA_OPTIONS = "-Xmx1g"}}]
verdict: error[unquoted-key]
differences:
  - {hosts: [vet], verdict: passes, why: YAML does not show what it lacks.}
---
name: one object twice
program: |
  items = [{
      apiVersion = "v1"
      kind = "ConfigMap"
      metadata = {name = "web", annotations = {"krm.kcl.dev/composition-resource-name" = key}}
  } for key in ["first", "second"]]
verdict: error[duplicate-object]
---
name: one object of a cluster-scoped custom kind, in two namespaces
program: |
  items = [{
      apiVersion = "apiextensions.k8s.io/v1"
      kind = "CustomResourceDefinition"
      metadata.name = "signers.hosts.test"
      spec = {
          group = "hosts.test"
          scope = "Cluster"
          names = {kind = "Signer", plural = "signers"}
          versions = [{name = "v1", served = True, storage = True, $schema.openAPIV3Schema.type = "object"}]
      }
  }] + [{
      apiVersion = "hosts.test/v1"
      kind = "Signer"
      metadata = {name = "internal", namespace = team, annotations = {"krm.kcl.dev/composition-resource-name" = team}}
  } for team in ["shop", "blog"]]
verdict: error[duplicate-object]
---
name: a Helm hook beside a plain object
program: |
  _hook = {"helm.sh/hook" = "pre-install", "krm.kcl.dev/composition-resource-name" = "hook"}
  items = [
      {apiVersion = "v1", kind = "ConfigMap", metadata = {name = "web", annotations = _hook}}
      {apiVersion = "v1", kind = "ConfigMap", metadata.name = "web"}
  ]
verdict: passes
differences:
  - {hosts: [controller], verdict: error, why: "It runs no hooks, so it would apply one object over the other."}
---
name: an unknown field
program: |
  items = [{apiVersion = "v1", kind = "ServiceAccount", metadata.name = "web", secerts = []}]
verdict: error[unknown-field]
differences:
  - {hosts: [krm-unvalidated], verdict: passes, why: A later transformer may mend it.}
---
name: a wrong type in a Secret
program: |
  items = [{apiVersion = "v1", kind = "Secret", metadata.name = "login", stringData = {pin = 73914628}}]
verdict: error[wrong-field-type]
hides: "73914628"
differences:
  - {hosts: [krm-unvalidated], verdict: passes, why: A later transformer may mend it.}
---
name: a missing field
program: |
  items = [{apiVersion = "apps/v1", kind = "Deployment", metadata.name = "dns", spec.replicas = 5}]
verdict: error[missing-field]
differences:
  - {hosts: [function, krm-unvalidated], verdict: passes, why: A later step may fill it in.}
---
name: a patch on purpose
program: |
  items = [{
      apiVersion = "apps/v1"
      kind = "Deployment"
      metadata = {name = "dns", annotations = {"argocd.argoproj.io/sync-options" = "ServerSideApply=true"}}
      spec.replicas = 5
  }]
verdict: passes
differences:
  - {hosts: [controller], verdict: error, why: "It passes the gate, but this cluster has no object to merge it into."}
---
name: a misspelt field in a patch
program: |
  items = [{
      apiVersion = "apps/v1"
      kind = "Deployment"
      metadata = {name = "dns", annotations = {"krm.kcl.dev.fluxcd/ssa" = "Merge"}}
      spec.replcas = 5
  }]
verdict: error[unknown-field]
differences:
  - {hosts: [krm-unvalidated], verdict: passes, why: A later transformer may mend it.}
---
name: a kind without a schema
program: |
  items = [{apiVersion = "absent.test/v1", kind = "Widget", metadata.name = "web"}]
verdict: error[unknown-kind]
differences:
  - {hosts: [function, krm-unvalidated], verdict: passes, why: They are seldom given the CRDs.}
  - {hosts: [argocd], verdict: "warning[not-checked]", why: "It is run as its plugin runs it, blind to the cluster's CRDs."}
---
name: a warning of the program
program: |
  schema App:
      @deprecated(reason="tiers are going away", strict=False)
      tier?: str

  _app = App {tier = "gold"}
  items = [{apiVersion = "v1", kind = "ServiceAccount", metadata.name = "worker"}]
verdict: warning[deprecated]
gives: [worker]
differences:
  - {hosts: [vet], verdict: passes, why: It reads no program.}
---
name: a workload that breaks Pod Security, before its Namespace
program: |
  items = [{
      apiVersion = "batch/v1"
      kind = "Job"
      metadata = {name = "probe", namespace = "hosts"}
      spec.template.spec = {hostPID = True, restartPolicy = "Never", containers = [{name = "probe", image = "probe"}]}
  }, {
      apiVersion = "v1"
      kind = "Namespace"
      metadata = {name = "hosts", labels = {"pod-security.kubernetes.io/enforce" = "baseline"}}
  }]
verdict: error[pod-security]
differences:
  - {hosts: [krm-unvalidated], verdict: passes, why: A later transformer may mend it.}
---
name: a pod that lacks what a LimitRange asks for
program: |
  items = [{
      apiVersion = "v1"
      kind = "Pod"
      metadata = {name = "probe", namespace = "hosts"}
      spec.containers = [{name = "probe", image = "probe"}]
  }, {
      apiVersion = "v1"
      kind = "LimitRange"
      metadata = {name = "small", namespace = "hosts"}
      spec.limits = [{type = "Pod", max.memory = "1Gi"}]
  }]
verdict: error[limit-range]
differences:
  - {hosts: [function], verdict: "warning[limit-range]", why: A later step may set the limit.}
  - {hosts: [krm-unvalidated], verdict: passes, why: A later transformer may mend it.}
---
name: a policy that denies a Secret, after its parameter
program: |
  _group = "admissionregistration.k8s.io/v1"
  items = [
      {apiVersion = "v1", kind = "ConfigMap", metadata = {name = "lengths", namespace = "hosts"}, data.least = "40"}
      {apiVersion = "v1", kind = "Secret", metadata = {name = "login", namespace = "hosts"}, stringData.word = "plum-tree"}
      {apiVersion = _group, kind = "ValidatingAdmissionPolicyBinding", metadata.name = "everywhere", spec = {
          policyName = "long"
          validationActions = ["Deny"]
          paramRef = {name = "lengths", parameterNotFoundAction = "Allow"}
      }}
      {apiVersion = _group, kind = "ValidatingAdmissionPolicy", metadata.name = "long", spec = {
          paramKind = {apiVersion = "v1", kind = "ConfigMap"}
          matchConstraints.resourceRules = [{apiGroups = [""], apiVersions = ["v1"], operations = ["*"], resources = ["secrets"]}]
          validations = [{
              expression = "int(params.data.least) <= size(object.data.word)"
              messageExpression = "'too short: ' + object.data.word.substring(0, 6)"
          }]
      }}
  ]
verdict: error[admission-policy]
hides: cGx1bS
differences:
  - {hosts: [krm-unvalidated], verdict: passes, why: A later transformer may mend it.}
---
name: a warning of the API server
program: |
  items = [{apiVersion = "v1", kind = "ServiceAccount", metadata = {name = "worker", annotations = {"kubernetes.io/enforce-mountable-secrets" = "true"}}}]
verdict: warning[deprecated-field]
gives: [worker]
differences:
  - {hosts: [krm-unvalidated], verdict: passes, why: It uses no schemas.}
---
name: a Secret that SOPS encrypted
program: |
  _hidden = "ENC[AES256_GCM,data:AAAA,iv:AAAA,tag:AAAA,type:str]"
  items = [{apiVersion = "v1", kind = "Secret", metadata.name = "sealed", data.word = _hidden, sops.mac = _hidden}]
verdict: passes
gives: [sealed]
differences:
  - hosts: [argocd, compose, function, controller]
    verdict: error[encrypted-object]
    why: Nothing after them decrypts it, so the ciphertext would become the password.
