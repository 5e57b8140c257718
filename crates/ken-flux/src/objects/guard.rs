//! Stops a revision that would delete too much, until someone approves that very deletion.

use crate::api::{APPROVE_PRUNE, Run, Target, reason};
use crate::failure::{Failure, listing};

/// How much of a run's inventory a revision would delete.
pub struct BlastRadius<'a> {
    pub revision: &'a str,
    pub inventoried: usize,
    pub rendered: usize,
    /// The objects that are in the inventory and no longer rendered.
    pub stale: &'a [Target],
}

impl BlastRadius<'_> {
    fn empties(&self) -> bool {
        self.rendered == 0 && self.inventoried > 0
    }

    /// Whether deleting so many objects needs approval that the run does not have.
    pub fn is_barred(&self, deletions: usize, run: &Run, percentage: u8) -> bool {
        let is_too_much = self.empties() || deletions * 100 > self.inventoried * usize::from(percentage);
        is_too_much && run.annotation(APPROVE_PRUNE) != Some(&self.token())
    }

    /// The value that approves this deletion. It covers the revision and the stale objects, so a forgotten annotation
    /// approves nothing later. The prefix keeps YAML from reading it as a number.
    fn token(&self) -> String {
        let ids: Vec<_> = self.stale.iter().map(Target::id).collect();
        let digest = ken::digest(format!("{}\n{}", self.revision, ids.join("\n")));
        format!("prune-{}", &digest[digest.len() - 16..])
    }

    /// The failure that lists the `doomed` objects, and gives the command that approves their deletion.
    pub fn refusal(&self, doomed: &[Target], run: &Run, percentage: u8) -> Failure {
        let revision = self.revision;
        let total = self.inventoried;
        let key = run.key();
        let effect = match doomed.len() {
            0 => "renders no objects, and would empty the inventory".to_owned(),
            count if self.empties() => format!("renders no objects, and would delete {count} of {total}"),
            count => format!("would delete {count} of {total} objects, which is more than {percentage}%"),
        };
        let approve = format!(
            "kubectl annotate --overwrite -n {} kclrun/{} {APPROVE_PRUNE}={}",
            key.namespace,
            key.name,
            self.token()
        );
        let message = format!(
            "Revision {revision} {effect}. Nothing was applied. To approve it:\n{approve}\n{}",
            listing(doomed)
        );
        Failure::new(reason::PRUNE_NOT_APPROVED, message.trim_end())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::api::Key;

    #[test]
    fn an_approval_covers_one_revision_and_one_set_of_objects() {
        let stale = ["a", "b", "c"].map(|name| Target::new("v1", "ConfigMap", Key::new("n", name)));
        let blast = BlastRadius { revision: "1", inventoried: 4, rendered: 1, stale: &stale };
        let mut run = Run::default();
        assert!(
            blast.is_barred(3, &run, 50) && !blast.is_barred(2, &run, 50) && !blast.is_barred(3, &run, 75)
        );
        assert!(BlastRadius { rendered: 0, ..blast }.is_barred(0, &run, 100));
        assert!(!BlastRadius { rendered: 0, inventoried: 0, ..blast }.is_barred(0, &run, 0));

        run.metadata.annotations.insert(APPROVE_PRUNE.into(), blast.token());
        assert!(!blast.is_barred(3, &run, 50));
        assert!(BlastRadius { revision: "2", ..blast }.is_barred(3, &run, 50));
        assert!(BlastRadius { stale: &stale[1..], ..blast }.is_barred(3, &run, 50));
    }
}
