# One program under `--policy`, and the verdict that every host must give on it. The form is that of hosts.yaml, and
# docs/policy.md has the rules.
#
# The first document has the files of the policy. The command line and the function get it by their flag. A KCLRun
# names it in its source (`controller`), and another controller has it as its own (`operator`).
rules.k: |
  invariant_no_debug = lambda object {
      """Kinds: ConfigMap"""
      assert object.data?.level != "debug", "debug logs hold personal data"
  }
  invariant_long_passwords = lambda object {
      """Kinds: Secret"""
      assert len(object.stringData.password) > 20, "too short: " + object.stringData.password[1:]
  }
rules_test.k: |
  invariant_one_account = lambda objects {
      len([it for it in objects if it.kind == "ServiceAccount"]) <= 1
  }
admission.yaml: |
  apiVersion: admissionregistration.k8s.io/v1
  kind: ValidatingAdmissionPolicy
  metadata: {name: known-zone}
  spec:
    paramKind: {apiVersion: v1, kind: ConfigMap}
    matchConstraints:
      resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [configmaps]}]
    validations:
      - {expression: "!has(object.data.zone) || object.data.zone == params.data.allowed", message: no such zone}
  ---
  apiVersion: admissionregistration.k8s.io/v1
  kind: ValidatingAdmissionPolicyBinding
  metadata: {name: known-zone}
  spec:
    policyName: known-zone
    validationActions: [Deny]
    paramRef: {name: zones, namespace: rules, parameterNotFoundAction: Deny}
  ---
  {apiVersion: v1, kind: ConfigMap, metadata: {name: zones, namespace: rules}, data: {allowed: north}}
waivers.yaml: |
  waivers:
    - {rule: invariant_no_debug, name: "trial-*", reason: Trials have no real users.}
    - {rule: known-zone, name: "trial-*", reason: New zones are tried here first.}
---
name: a program that meets the policy
program: |
  items = [{apiVersion = "v1", kind = "ConfigMap", metadata.name = "web", data = {level = "info", zone = "north"}}]
verdict: passes
gives: [north]
---
name: a broken invariant
program: |
  items = [{apiVersion = "v1", kind = "ConfigMap", metadata.name = "web", data.level = "debug"}]
verdict: error[invariant-broken]
says: [debug logs hold personal data, invariant_no_debug, data.level]
---
name: a broken invariant about all objects, in a test file
program: |
  items = [{apiVersion = "v1", kind = "ServiceAccount", metadata.name = it} for it in ["web", "api"]]
verdict: error[invariant-broken]
says: [invariant_one_account]
---
name: a message with a part of a secret
program: |
  items = [{apiVersion = "v1", kind = "Secret", metadata.name = "login", stringData.password = "zq81" + "wombat"}]
verdict: error[invariant-broken]
hides: q81wombat
---
name: a broken admission policy
program: |
  items = [{apiVersion = "v1", kind = "ConfigMap", metadata.name = "web", data.zone = "south"}]
verdict: error[admission-policy]
says: [no such zone, known-zone]
---
name: a parameter in the output, named as that of the policy
program: |
  items = [
      {apiVersion = "v1", kind = "ConfigMap", metadata = {name = "zones", namespace = "rules"}, data.allowed = "south"}
      {apiVersion = "v1", kind = "ConfigMap", metadata.name = "web", data.zone = "south"}
  ]
verdict: error[admission-policy]
---
name: waived rules
program: |
  items = [{apiVersion = "v1", kind = "ConfigMap", metadata.name = "trial-1", data = {level = "debug", zone = "south"}}]
verdict: passes
gives: [trial-1]
---
name: a waived object that the cluster would refuse
program: |
  items = [{apiVersion = "v1", kind = "ConfigMap", metadata.name = "trial-1", data.level = "debug", imutable = True}]
verdict: error[unknown-field]
differences:
  - {hosts: [krm-unvalidated], verdict: passes, why: It uses no schemas.}
