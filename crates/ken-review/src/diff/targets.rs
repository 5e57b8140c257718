//! The diffs of several targets as one.

use std::collections::{BTreeMap, BTreeSet};

use super::Diff;

/// A change whose effect on a cluster ken cannot tell.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Unseen {
    /// The file or the object that changed.
    pub subject: String,
    /// Why the change's effect is not known.
    pub reason: String,
    /// In a diff of several targets, the targets that the change is known to reach.
    pub targets: Vec<String>,
}

impl Unseen {
    /// An unseen change that belongs to no target yet.
    pub fn new(subject: impl Into<String>, reason: impl Into<String>) -> Unseen {
        Unseen { subject: subject.into(), reason: reason.into(), targets: Vec::new() }
    }
}

impl Diff {
    /// Joins the diffs of named targets. The views then show a change that several have once. The diff of a lone
    /// target stays as it is.
    pub fn of_targets(mut diffs: Vec<(String, Diff)>) -> Diff {
        if diffs.len() <= 1 {
            return diffs.pop().map(|(_, diff)| diff).unwrap_or_default();
        }
        let mut all = Diff::default();
        let mut unseen = BTreeMap::<_, Vec<String>>::new();
        for (name, diff) in diffs {
            for mut object in diff.objects {
                object.target = Some(name.clone());
                all.objects.push(object);
            }
            for Unseen { subject, reason, .. } in diff.unseen {
                unseen.entry((subject, reason)).or_default().push(name.clone());
            }
            all.unchanged += diff.unchanged;
            all.ignored += diff.ignored;
            all.rollout = all.rollout.or(diff.rollout);
            all.targets.push(name);
        }
        all.objects.sort_by(|left, right| left.id.cmp(&right.id));
        all.unseen.extend(unseen.into_iter().map(|((subject, reason), targets)| Unseen {
            subject,
            reason,
            targets,
        }));
        all
    }

    /// Whether nothing has changed, seen or unseen.
    pub fn is_empty(&self) -> bool {
        self.objects.is_empty() && self.unseen.is_empty()
    }

    /// In a diff of several targets, the targets that a change reaches.
    pub fn affected(&self) -> BTreeSet<&str> {
        let seen = self.objects.iter().filter_map(|object| object.target.as_ref());
        let unseen = self.unseen.iter().flat_map(|unseen| &unseen.targets);
        seen.chain(unseen).map(String::as_str).collect()
    }
}
