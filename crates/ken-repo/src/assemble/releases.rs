//! Adds the objects of a target's HelmReleases, under `--charts`.

use ken_object::Object;

use super::{Assembler, Owner};
use crate::charts::Expansion;
use crate::flux::{Deployer, Key};

impl Assembler<'_> {
    /// Adds the objects of each HelmRelease. Deployers among those objects are not followed.
    pub(super) fn expand_releases(&mut self) {
        let Some(charts) = &self.checkout.charts else { return };
        let sources = self.sources();
        let members = self.members.iter().map(|member| &member.object);
        let releases: Vec<&Object> =
            members.filter(|object| Deployer::of(object) == Some(Deployer::HelmRelease)).collect();
        let mut expansions = Vec::new();
        for (done, release) in releases.iter().enumerate() {
            self.checkout.host.progress(&format!(
                "{}: expanded {done} of {} charts",
                self.target.name,
                releases.len()
            ));
            expansions.push((
                Key::of(release),
                release.unchecked.clone(),
                charts.expand(release, &sources, &self.assembly.validator),
            ));
        }
        for (key, unknown, expansion) in expansions {
            match expansion {
                Ok(Expansion::Objects { mut objects, secret_inputs, read }) => {
                    if !unknown.is_empty() {
                        objects.iter_mut().for_each(crate::flux::variables::mark_all_unknown);
                    }
                    self.trail.apply(&read);
                    self.assembly.secret_inputs.extend(secret_inputs);
                    self.add(objects, &Owner::Deployer(key.clone(), Vec::new()), false);
                    self.assembly.insight.opened.insert(key);
                }
                Ok(Expansion::Unknown { reason }) => drop(self.assembly.insight.unopened.insert(key, reason)),
                Err(failure) => {
                    self.fail(&key.to_string(), failure.into_diagnostics());
                    self.assembly.insight.opened.insert(key);
                }
            }
        }
    }
}
