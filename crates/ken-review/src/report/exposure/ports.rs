//! The ways in that are bare ports: Services that reach outside, and ports of the machines.

use ken_object::json::{entries, text};

use super::{Audience, Destination, Finder, Way, annotated_list};
use crate::report::html::listed;
use crate::report::model::{Item, plain, texts};
use crate::report::network::ports::prefix;

const SOURCE_RANGES: &str = "service.beta.kubernetes.io/load-balancer-source-ranges";

impl<'a> Finder<'a, '_> {
    pub(super) fn service(&mut self, item: &'a Item<'a>) {
        let kind = text(item.unmasked("spec.type"));
        let mut doors = Vec::new();
        if kind == "LoadBalancer" {
            doors.push((
                "spec.type",
                format!("A load balancer, on {}", ports(item, "port")),
                self.load_balancer_audience(item),
            ));
        }
        if kind == "NodePort" {
            doors.push((
                "spec.type",
                format!("Every machine, on {}", ports(item, "nodePort")),
                Audience::anyone(),
            ));
        }
        // The source ranges of a load balancer do not apply to external IPs.
        if !item.each("spec.externalIPs").is_empty() {
            let addresses = listed(texts(item.at("spec.externalIPs")));
            doors.push((
                "spec.externalIPs",
                format!("{addresses}, on {}", ports(item, "port")),
                Audience::anyone(),
            ));
        }
        for (path, address, audience) in doors {
            let destination = self.behind(item);
            self.ways.push(Way {
                item,
                path: path.to_owned(),
                address,
                is_encrypted: None,
                audience,
                destination,
            });
        }
    }

    fn load_balancer_audience(&self, item: &Item) -> Audience {
        let mut sources = texts(item.unmasked("spec.loadBalancerSourceRanges"));
        if sources.is_empty() {
            sources = annotated_list(item, &[SOURCE_RANGES]);
        }
        match Audience::of_blocks(&sources, self.model) {
            Audience::Limited(limit) if *item.unmasked("spec.allocateLoadBalancerNodePorts") != false => {
                Audience::Limited(format!(
                    "{limit}. It also opens a port on every machine, which only a firewall can limit."
                ))
            }
            Audience::Unlimited(_) if is_marked_internal(item) => {
                Audience::Unlimited("unless the provider honours its mark as internal".to_owned())
            }
            audience => audience,
        }
    }

    pub(super) fn host_ports(&mut self, position: usize) {
        let workload = self.workloads[position];
        let item = workload.item;
        let mut doors = Vec::new();
        if *item.unmasked(&workload.pod("hostNetwork")) == true {
            doors.push((workload.pod("hostNetwork"), "every port that it opens".to_owned()));
        } else {
            for path in workload.in_containers("ports") {
                let port = item.at(&path);
                if let Some(number) = port["hostPort"].as_u64().filter(|number| *number > 0) {
                    doors.push((
                        format!("{path}.hostPort"),
                        format!("{}port {number}", prefix(text(&port["protocol"]))),
                    ));
                }
            }
        }
        for (path, ports) in doors {
            self.ways.push(Way {
                item,
                path,
                address: format!("The machine where it runs, on {ports}"),
                is_encrypted: None,
                audience: Audience::anyone(),
                destination: Destination { programs: vec![position], lines: vec![item.named()] },
            });
        }
    }
}

fn ports(service: &Item, field: &str) -> String {
    listed(service.each("spec.ports").iter().map(|path| service.at(path)).map(|port| match &port[field] {
        serde_json::Value::Null => "a port that the cluster picks".to_owned(),
        number => format!("{}port {}", prefix(text(&port["protocol"])), plain(number)),
    }))
}

/// Whether an annotation makes the load balancer internal. Each cloud has its own annotation for that.
fn is_marked_internal(service: &Item) -> bool {
    entries(service.unmasked("metadata.annotations")).any(|(key, value)| {
        let value = text(value).to_lowercase();
        key.contains("load-balancer")
            && (value == "internal" || (key.contains("internal") && value == "true"))
    })
}
