//! Stops a revision that would delete too much, until someone approves just that.

use crate::api::{APPROVE_PRUNE, Run, Target, reason};
use crate::failure::{Failure, listing};

pub struct Blast<'a> {
    pub revision: &'a str,
    pub inventoried: usize,
    pub rendered: usize,
    /// In the inventory and not rendered.
    pub stale: &'a [Target],
}

impl Blast<'_> {
    fn empties(&self) -> bool {
        self.rendered == 0 && self.inventoried > 0
    }

    /// Whether deleting so many objects needs approval that the run does not have.
    pub fn is_barred(&self, deletions: usize, run: &Run, percentage: u8) -> bool {
        let is_too_much = self.empties() || deletions * 100 > self.inventoried * usize::from(percentage);
        is_too_much && run.annotation(APPROVE_PRUNE) != Some(&self.token())
    }

    /// It names the revision and what leaves, so an approval that is left in place covers nothing later. The
    /// letters in front keep YAML from reading it as a number.
    fn token(&self) -> String {
        let ids: Vec<_> = self.stale.iter().map(Target::id).collect();
        let digest = ken::digest(format!("{}\n{}", self.revision, ids.join("\n")));
        format!("prune-{}", &digest[digest.len() - 16..])
    }

    pub fn refusal(&self, doomed: &[Target], run: &Run, percentage: u8) -> Failure {
        let (revision, total, key) = (self.revision, self.inventoried, run.key());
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
        let blast = Blast { revision: "1", inventoried: 4, rendered: 1, stale: &stale };
        let mut run = Run::default();
        assert!(
            blast.is_barred(3, &run, 50) && !blast.is_barred(2, &run, 50) && !blast.is_barred(3, &run, 75)
        );
        assert!(Blast { rendered: 0, ..blast }.is_barred(0, &run, 100));
        assert!(!Blast { rendered: 0, inventoried: 0, ..blast }.is_barred(0, &run, 0));

        run.metadata.annotations.insert(APPROVE_PRUNE.into(), blast.token());
        assert!(!blast.is_barred(3, &run, 50));
        assert!(Blast { revision: "2", ..blast }.is_barred(3, &run, 50));
        assert!(Blast { stale: &stale[1..], ..blast }.is_barred(3, &run, 50));
    }
}
