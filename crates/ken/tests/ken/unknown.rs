//! Values that a host does not know. Here those are all texts with a `${`.

use ken::gate::Gate;
use ken::{Diagnostic, FieldPath, Json, Limits, Rules, SourceMap, Unchecked, Validator};
use ken_object::{json, read};

const REASON: &str = "a variable has no value";

fn placeholders(value: &Json, path: &FieldPath) -> Vec<Unchecked> {
    if json::text(value).contains("${") {
        return vec![Unchecked { path: path.clone(), reason: REASON.to_owned() }];
    }
    let fields = json::entries(value).map(|(key, field)| (path.clone().join(key.as_str()), field));
    let items = json::list(value).iter().enumerate().map(|(index, item)| (path.clone().join(index), item));
    fields.chain(items).flat_map(|(below, part)| placeholders(part, &below)).collect()
}

fn judge(text: &str) -> Vec<Diagnostic> {
    let mut objects = read::objects(&SourceMap::new().add("all.yaml", text).unwrap()).unwrap();
    let mut gate = Gate::new(Validator::default(), Rules::Full, Limits::default());
    gate.learn_all(&objects);
    for object in &mut objects {
        object.unchecked = placeholders(&object.data, &FieldPath::default());
        let left = gate.admit(&*object);
        assert!(object.unchecked.iter().all(|gap| left.contains(gap)));
    }
    gate.take_diagnostics()
}

/// The code and the path of each error.
fn errors(text: &str) -> Vec<String> {
    let errors = judge(text).into_iter().filter(Diagnostic::is_error);
    errors.map(|error| format!("{} {}", error.code.0, error.path.unwrap_or_default())).collect()
}

const DEPLOYMENT: &str = "
apiVersion: apps/v1
kind: Deployment
metadata: {name: 'web-${ZONE}', namespace: '${NAMESPACE}'}
spec:
  replicas: ${COUNT}
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: '${APP}'}}
    spec:
      volumes: [{name: '${VOLUME}', emptyDir: {}}]
      containers:
        - name: web
          image: ${IMAGE}
          imagePullPolicy: ${PULL}
          ports: [{containerPort: '${HTTP}'}, {containerPort: '${HTTPS}'}]
          resources: {requests: {memory: 1Gi}, limits: {memory: '${MEMORY}'}}
          volumeMounts: [{name: data, mountPath: /data}]
";

#[test]
fn they_cause_no_fault_and_one_warning() {
    let service = "{apiVersion: v1, kind: Service, metadata: {name: web}, spec: {type: '${TYPE}', \
        loadBalancerClass: a.io/b, externalTrafficPolicy: Local, ports: [{port: 80, nodePort: 30080}]}}";
    let kind = "{apiVersion: v1, kind: '${KIND}', metadata: {name: web}}";
    let told = judge(&[DEPLOYMENT, service, kind].join("\n---\n"));
    let [warning] = &told[..] else { panic!("{told:#?}") };
    assert!(!warning.is_error() && warning.message.ends_with(REASON), "{warning:?}");
    assert!(warning.hints.concat().contains("Service `web`"), "{warning:?}");
}

#[test]
fn other_faults_are_still_found() {
    let container = "spec.template.spec.containers[0]";
    for (old, new, expected) in [
        ("replicas:", "replicsa:", "unknown-field spec.replicsa".to_owned()),
        (", mountPath: /data", "", format!("missing-field {container}.volumeMounts[0].mountPath")),
        ("- name: web", "- name: Web", format!("invalid-name {container}.name")),
        ("'${VOLUME}'", "logs", format!("dangling-reference {container}.volumeMounts[0].name")),
    ] {
        assert_eq!(errors(&DEPLOYMENT.replace(old, new)), [expected]);
    }
    let odd_key = "{apiVersion: v1, kind: ConfigMap, metadata: {name: web}, data: {a b: '${WORD}'}}";
    assert_eq!(errors(odd_key).len(), 1);
}

#[test]
fn a_rule_counts_unless_it_may_read_one() {
    let definition = "
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: sites.a.io}
spec:
  group: a.io
  scope: Cluster
  names: {kind: Site, plural: sites}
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
              x-kubernetes-validations:
                - {rule: \"self.host__dash__name.endsWith('.io')\", fieldPath: .size}
                - {rule: 'self.size < 5 && has(self.zone)'}
              properties:
                host-name: {type: string, pattern: '^[a-z.]+$'}
                zone: {type: string, maxLength: 2}
                size: {type: integer}
---
{apiVersion: a.io/v1, kind: Site, metadata: {name: a}, spec: {host-name: '${HOST}', zone: '${ZONE}', size: 1}}";
    assert_eq!(errors(definition), [""; 0]);
    assert_eq!(errors(&definition.replace("size: 1}", "size: 9}")), ["failed-rule spec"]);
}

#[test]
fn so_does_a_policy() {
    let text = "
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: own}
spec:
  matchConstraints: {resourceRules: [{apiGroups: [''], apiVersions: [v1], operations: ['*'], resources: [pods]}]}
  variables: [{name: all, expression: object.spec.containers}]
  validations:
    - expression: variables.all.all(c, c.image.startsWith('own/'))
    - expression: variables.all.all(c, c.name != 'shell')
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: own}
spec: {policyName: own, validationActions: [Deny]}
---
{apiVersion: v1, kind: Pod, metadata: {name: a}, spec: {containers: [{name: web, image: '${IMAGE}'}]}}";
    assert_eq!(errors(text), [""; 0]);
    assert_eq!(
        errors(&text.replace("name: web", "name: shell")),
        ["admission-policy spec.containers[0].name"]
    );
}
