//! Risks in the settings of a pod and its containers.

use ken_object::MASK;
use ken_object::json::text;
use serde_json::Value as Json;

use super::Risks;
use super::catalogue::{
    CAPABILITIES, HOST_FILES, MAY_BE_ROOT, PLAIN_SECRET, PRIVILEGED, ROOT, SHARES_HOST, UNCONFINED,
    UNLIMITED, UNPINNED,
};
use crate::report::model::{Workload, texts};
use crate::report::workloads::{Pinning, pinning};

impl<'a> Risks<'a> {
    pub(super) fn in_pod(&mut self, workload: &Workload<'a>) {
        let item = workload.item;
        workload.containers().iter().for_each(|container| self.in_container(workload, container));
        for path in ["hostNetwork", "hostPID", "hostIPC"].map(|field| workload.pod(field)) {
            self.add_if(*item.unmasked(&path) == true, SHARES_HOST, item, &path);
        }
        for path in item.each(&workload.pod("volumes")).iter().map(|volume| format!("{volume}.hostPath")) {
            self.add_if(item.unmasked(&path).is_object(), HOST_FILES, item, &path);
        }
        let variables = workload.in_containers("env").into_iter().map(|variable| variable + ".value");
        for path in variables.chain(workload.in_containers("command")).chain(workload.in_containers("args")) {
            // `$(NAME)` refers to another variable.
            let value = text(item.unmasked(&path));
            let is_literal = !(value.is_empty() || value.starts_with("$("));
            self.add_if(is_literal && text(item.at(&path)).contains(MASK), PLAIN_SECRET, item, &path);
        }
    }

    fn in_container(&mut self, workload: &Workload<'a>, container: &str) {
        let item = workload.item;
        let own = |field: &str| format!("{container}.{field}");
        // A container's setting wins over its pod's.
        let effective =
            |field: &str| if item.unmasked(&own(field)).is_null() { workload.pod(field) } else { own(field) };
        for path in
            [own("securityContext.privileged"), effective("securityContext.windowsOptions.hostProcess")]
        {
            self.add_if(*item.unmasked(&path) == true, PRIVILEGED, item, &path);
        }
        let added = own("securityContext.capabilities.add");
        let has_more = texts(item.unmasked(&added)).iter().any(|name| *name != "NET_BIND_SERVICE");
        self.add_if(has_more, CAPABILITIES, item, &added);

        for (path, lifted) in [
            (effective("securityContext.seccompProfile.type"), Json::from("Unconfined")),
            (effective("securityContext.appArmorProfile.type"), Json::from("Unconfined")),
            (own("securityContext.procMount"), Json::from("Unmasked")),
            (own("securityContext.allowPrivilegeEscalation"), Json::from(true)),
        ] {
            self.add_if(*item.unmasked(&path) == lifted, UNCONFINED, item, &path);
        }

        let user = effective("securityContext.runAsUser");
        let is_kept = *item.unmasked(&effective("securityContext.runAsNonRoot")) == true;
        self.add_if(*item.unmasked(&user) == 0, ROOT, item, &user);
        self.add_if(item.unmasked(&user).is_null() && !is_kept, MAY_BE_ROOT, item, container);
        self.add_if(
            pinning(text(item.unmasked(&own("image")))) == Pinning::None,
            UNPINNED,
            item,
            &own("image"),
        );
        self.add_if(
            item.unmasked(&effective("resources.limits.memory")).is_null(),
            UNLIMITED,
            item,
            container,
        );
    }
}
