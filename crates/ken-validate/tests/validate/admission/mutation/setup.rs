//! Draws a cluster: Namespaces with Pod Security labels and LimitRanges, and policies with bindings and parameters.

use fastrand::Rng;
use serde_json::{Value, json};

use crate::seeds::read_yaml;

const NAMESPACES: usize = 24;
const POLICIES: usize = 52;
const GROUP: &str = "admissionregistration.k8s.io/v1";

/// The label without which no policy looks at an object, so that other tests can share the server.
pub const RUN_LABEL: &str = "ken.test/run";

pub struct Setup {
    rng: Rng,
    /// The value of [`RUN_LABEL`], and the start of each name.
    pub run: String,
}

impl Setup {
    pub fn new(seed: u64) -> Setup {
        Setup { rng: Rng::with_seed(seed), run: format!("s{seed}") }
    }

    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())].clone()
    }

    /// Sets a field of `object` with a chance in percent.
    fn perhaps(&mut self, chance: u8, object: &mut Value, key: &str, choices: &[Value]) {
        if self.rng.u8(..100) < chance {
            object[key] = self.pick(choices);
        }
    }

    pub fn namespace_names(&self) -> Vec<String> {
        (0..NAMESPACES).map(|number| format!("{}-{number}", self.run)).collect()
    }

    /// Each Namespace is in one of eight zones, and most bindings are for one zone.
    pub fn namespaces(&mut self) -> Vec<Value> {
        let levels = ["privileged", "baseline", "baseline", "restricted"].map(Value::from);
        let mut versions: Vec<_> = (0..=40).map(|minor| json!(format!("v1.{minor}"))).collect();
        versions.push(json!("latest"));
        let mut namespaces = Vec::new();
        for (number, name) in self.namespace_names().into_iter().enumerate() {
            let mut labels = json!({"zone": format!("z{}", number % 8)});
            self.perhaps(70, &mut labels, "tier", &[json!("gold"), json!("free")]);
            for mode in ["enforce", "warn"] {
                self.perhaps(60, &mut labels, &format!("pod-security.kubernetes.io/{mode}"), &levels);
                self.perhaps(
                    70,
                    &mut labels,
                    &format!("pod-security.kubernetes.io/{mode}-version"),
                    &versions,
                );
            }
            namespaces.push(json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name, "labels": labels}}));
        }
        namespaces
    }

    /// At most one for a namespace, since the server takes the defaults of several in any order.
    pub fn limit_ranges(&mut self) -> Vec<Value> {
        let mut ranges = Vec::new();
        for namespace in self.namespace_names().into_iter().step_by(2) {
            let mut container = json!({"type": "Container"});
            self.perhaps(
                40,
                &mut container,
                "min",
                &[json!({"cpu": "100m"}), json!({"cpu": "1m", "memory": "64Mi"})],
            );
            self.perhaps(
                40,
                &mut container,
                "max",
                &[json!({"cpu": "500m"}), json!({"cpu": 2, "memory": "1Gi"})],
            );
            self.perhaps(
                40,
                &mut container,
                "default",
                &[json!({"cpu": "200m"}), json!({"memory": "128Mi"})],
            );
            self.perhaps(
                30,
                &mut container,
                "defaultRequest",
                &[json!({"cpu": "150m"}), json!({"memory": "100Mi"})],
            );
            self.perhaps(
                25,
                &mut container,
                "maxLimitRequestRatio",
                &[json!({"cpu": 2}), json!({"memory": "1500m"})],
            );
            let mut pod = json!({"type": "Pod"});
            self.perhaps(20, &mut pod, "min", &[json!({"cpu": "200m"}), json!({"memory": "64Mi"})]);
            self.perhaps(30, &mut pod, "max", &[json!({"cpu": 1}), json!({"memory": "512Mi"})]);
            self.perhaps(15, &mut pod, "maxLimitRequestRatio", &[json!({"cpu": 2})]);
            let mut claim =
                json!({"type": "PersistentVolumeClaim", "max": {"storage": self.pick(&["1Gi", "1Ti"])}});
            self.perhaps(50, &mut claim, "min", &[json!({"storage": "1G"}), json!({"storage": "2Mi"})]);
            let metadata = json!({"name": "bounds", "namespace": namespace});
            let spec = json!({"limits": [container, pod, claim]});
            ranges
                .push(json!({"apiVersion": "v1", "kind": "LimitRange", "metadata": metadata, "spec": spec}));
        }
        ranges
    }

    /// The first namespace has each ConfigMap, and the others lack some.
    pub fn parameters(&mut self) -> Vec<Value> {
        let mut parameters = Vec::new();
        for name in ["one", "two"].map(|name| format!("{}-{name}", self.run)) {
            let labels = json!({"set": self.run});
            for (number, namespace) in self.namespace_names().into_iter().enumerate() {
                if number == 0 || self.rng.u8(..100) < 80 {
                    let metadata = json!({"name": name, "namespace": namespace, "labels": labels});
                    let data = json!({"most": self.pick(&["1", "2", "5", "many"]), "registry": self.pick(&["ours/", ""])});
                    parameters.push(
                        json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": data}),
                    );
                }
            }
            let metadata = json!({"name": name, "labels": labels});
            let mut allowance =
                json!({"apiVersion": "admission.ken.test/v1", "kind": "Allowance", "metadata": metadata});
            self.perhaps(50, &mut allowance, "spec", &[json!({"most": 3})]);
            parameters.push(allowance);
        }
        parameters
    }

    /// Each policy is followed by its binding.
    pub fn policies(&mut self) -> Vec<Value> {
        let rules = read_yaml(include_str!("policies.yaml"));
        let mut objects = Vec::new();
        for (number, rule) in rules.iter().cycle().take(POLICIES).enumerate() {
            let name = format!("{}-{number}", self.run);
            let policy = self.policy(rule.clone());
            let binding = self.binding(&name, &policy);
            for (kind, spec) in
                [("ValidatingAdmissionPolicy", policy), ("ValidatingAdmissionPolicyBinding", binding)]
            {
                objects.push(
                    json!({"apiVersion": GROUP, "kind": kind, "metadata": {"name": name}, "spec": spec}),
                );
            }
        }
        objects
    }

    fn policy(&mut self, mut spec: Value) -> Value {
        let targets = spec.as_object_mut().unwrap().shift_remove("for").unwrap();
        let rules: Vec<_> =
            targets.as_array().unwrap().iter().map(|target| self.rule(target.as_str().unwrap())).collect();
        let mut constraints =
            json!({"resourceRules": rules, "objectSelector": {"matchLabels": {RUN_LABEL: self.run}}});
        self.narrow(&mut constraints);
        spec["matchConstraints"] = constraints;
        self.perhaps(50, &mut spec, "failurePolicy", &[json!("Fail"), json!("Ignore")]);
        let conditions = [
            "object != null",
            "object.metadata.labels.app == 'web'",
            "!request.?namespace.orValue('').endsWith('1')",
            "namespaceObject == null && request.operation != 'UPDATE'",
        ];
        let conditions = conditions.map(|expression| json!([{"name": "only", "expression": expression}]));
        self.perhaps(30, &mut spec, "matchConditions", &conditions);
        spec
    }

    fn rule(&mut self, target: &str) -> Value {
        let [group, version, resource] = target.splitn(3, '/').collect::<Vec<_>>()[..] else {
            panic!("{target}")
        };
        let operations = self.pick(&[
            &["CREATE", "UPDATE"][..],
            &["CREATE", "UPDATE"],
            &["*"],
            &["CREATE"],
            &["UPDATE", "DELETE"],
        ]);
        let mut rule = json!({"apiGroups": [group], "apiVersions": [version], "resources": [resource], "operations": operations});
        self.perhaps(20, &mut rule, "scope", &[json!("Namespaced"), json!("Cluster"), json!("*")]);
        self.perhaps(10, &mut rule, "resourceNames", &[json!(["restricted", "web", "desk"])]);
        rule
    }

    /// Adds what both a policy and a binding can say of the requests that they are for.
    fn narrow(&mut self, criteria: &mut Value) {
        let exclusions =
            ["/v1/pods", "apps/*/*", "admission.ken.test/v2/lamps"].map(|target| json!([self.rule(target)]));
        self.perhaps(15, criteria, "excludeResourceRules", &exclusions);
        self.perhaps(30, criteria, "matchPolicy", &[json!("Exact"), json!("Equivalent")]);
        let tiers = [
            json!({"matchLabels": {"tier": "gold"}}),
            json!({"matchExpressions": [{"key": "tier", "operator": "NotIn", "values": ["free"]}]}),
            json!({"matchExpressions": [{"key": "tier", "operator": "DoesNotExist"}]}),
        ];
        self.perhaps(15, criteria, "namespaceSelector", &tiers);
    }

    fn binding(&mut self, policy_name: &str, policy: &Value) -> Value {
        let actions =
            self.pick(&[&["Deny"][..], &["Deny", "Audit"], &["Warn"], &["Warn"], &["Warn"], &["Audit"]]);
        let mut resources = json!({});
        self.narrow(&mut resources);
        // What can refuse is kept to one zone, or it would hide the verdicts of all the rest.
        if actions.contains(&"Deny")
            || policy["paramKind"].is_object()
            || policy["auditAnnotations"].is_array()
        {
            resources["namespaceSelector"] =
                json!({"matchLabels": {"zone": format!("z{}", self.rng.u8(..8))}});
        }
        let by_app = [
            json!({"matchLabels": {"app": "web"}}),
            json!({"matchExpressions": [{"key": "app", "operator": "Exists"}]}),
        ];
        self.perhaps(20, &mut resources, "objectSelector", &by_app);
        let narrower = ["*/*/pods", "apps/v1/*"].map(|target| json!([self.rule(target)]));
        self.perhaps(10, &mut resources, "resourceRules", &narrower);
        let mut spec =
            json!({"policyName": policy_name, "validationActions": actions, "matchResources": resources});

        let mut reference = self.pick(&[
            json!({"name": format!("{}-one", self.run)}),
            json!({"selector": {"matchLabels": {"set": self.run}}}),
        ]);
        reference["parameterNotFoundAction"] = json!(self.pick(&["Allow", "Deny"]));
        self.perhaps(25, &mut reference, "namespace", &[json!(self.namespace_names()[0])]);
        self.perhaps(90, &mut spec, "paramRef", &[reference]);
        spec
    }
}
