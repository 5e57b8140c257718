//! What the page says of the network.

use super::rule::{ANYTHING, Crowd, Members, Rule};
use super::{Network, Reach, Side, addresses, picture, ports, shares_machine_address};
use crate::report::Summary;
use crate::report::html::{Html, ToHtml, alert, aside, html, lines, number, table};
use crate::report::model::Workload;

impl Network<'_> {
    /// The summary of the network.
    pub fn summary(&self) -> Summary {
        let positions = || 0..self.workloads.len();
        let accepting = |reach| positions().filter(|&position| self.callers(position) == reach).count();
        let open = [
            (accepting(Reach::Internet), "open to anything"),
            (accepting(Reach::Cluster), "open to the whole cluster"),
            (accepting(Reach::Label), "open to a label in any namespace"),
        ];
        let mut phrases = open
            .iter()
            .filter(|(count, _)| *count > 0)
            .map(|(count, how)| format!("{} {how}", number(*count)));
        let mut summary = match phrases.next() {
            Some(widest) => Summary::notable(widest),
            None if self.workloads.is_empty() => Summary::plain("No programs"),
            None => Summary::plain("All limit their callers"),
        };
        summary.details.extend(phrases);
        let calling_out = positions().filter(|&position| self.called(position) == Reach::Internet).count();
        if calling_out > 0 {
            summary.details.push(format!("{} may call the internet", number(calling_out)));
        }
        summary
    }

    /// The body of the section on the network. `exposed` tells for each workload whether anyone outside can reach it.
    pub fn section(&self, exposed: &[bool]) -> Html {
        let rows = self.workloads.iter().enumerate().map(|(position, workload)| {
            let mut callers = self.entries(&self.incoming[position], workload, "Anything that can reach it");
            if exposed[position] {
                callers.insert(0, alert("A way in from the internet leads here"));
            }
            vec![
                workload.item.cite(""),
                lines(callers),
                lines(self.entries(&self.outgoing[position], workload, ANYTHING)),
            ]
        });
        let guess = if self.has_guessed {
            html!(
                "<p class=\"caveat\">Some rules depend on labels or namespaces that only the cluster knows. They are \
                 taken to match, so there may be fewer connections than are shown.</p>"
            )
        } else {
            Html::default()
        };
        let headings = ["Program", "May be called by", "May call"];
        html!("{}{}{}", guess, picture::draw(self, exposed), table(&headings, rows, "No programs run here."))
    }

    /// `unlimited` is what the side allows if no policy covers it.
    fn entries(&self, side: &Side, own: &Workload, unlimited: &str) -> Vec<Html> {
        let entry = |rule: &Rule, peer: Html, ports: String| {
            html!("{} {}", rule.policy.link(&rule.path, peer), aside(ports))
        };
        let mut entries = Vec::new();
        if side.is_limited {
            for (rule, crowd) in self.crowds(side) {
                let words = if is_boundless(crowd) { alert(&crowd.words) } else { crowd.words.to_html() };
                entries.push(entry(rule, words, ports::rule_in_words(&rule.policy.at(&rule.path)["ports"])));
            }
        } else {
            let why = if shares_machine_address(own) {
                "it uses its machine's network"
            } else {
                "no rule limits it"
            };
            entries.push(html!("{} {}", alert(unlimited), aside(format!("on any port, as {why}"))));
        }
        for (&peer, call) in &side.calls {
            let name = self.workloads[peer].item.full_name().to_html();
            entries.push(entry(&self.rules[call.rule], name, ports::in_words(&call.ports)));
        }
        if entries.is_empty() {
            entries.push(aside("Nothing in this report"));
        }
        entries
    }
}

fn is_boundless(crowd: &Crowd) -> bool {
    match &crowd.members {
        Members::Anything | Members::Cluster(_) => true,
        Members::Addresses(blocks) => addresses::is_internet(blocks) || addresses::may_be_cluster(blocks),
        Members::Programs(_) => false,
    }
}
