//! Decides what the user's paths, `--target` and ken.yaml ask for on one side.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use ken::Diagnostic;
use ken_host::files::{is_code, is_stdin};
use ken_host::{Failure, Invocation, Outcome};
use ken_project::codes::NO_INPUT;

use crate::checkout::Checkout;
use crate::config::{self, Config, NamedTarget};
use crate::discover::{Area, Scope};
use crate::exclude::Excluded;
use crate::repository::{Choices, Named, Purpose, Side};
use crate::survey::{Exclusions, Survey};
use crate::target::{Certainty, Phase, Target};

/// Which targets a command has asked for, whether or not they still exist.
#[derive(Clone, Debug, Default)]
pub struct Selection {
    /// Whether the command asked for a list of targets, even one of length one. Otherwise it named a single thing.
    pub is_list: bool,
    /// Whether the command asked for all the targets of ken.yaml.
    pub is_everything: bool,
    /// The names of the folders that were written as `DIR/...`.
    pub folders: Vec<PathBuf>,
}

/// The one KCL program that `ken render` is asked for, with the flags of ken.yaml, unless it is asked for more. This
/// looks at no more than a folder, so that a plain render pays next to nothing for repositories.
pub fn lone_program(
    flags: &Invocation,
    config: Option<&Config>,
    choices: &Choices,
    work_dir: &Path,
) -> Option<Invocation> {
    let named: Vec<_> = flags.entries.iter().map(|entry| Named::new(entry, work_dir)).collect();
    if choices.charts || named.iter().any(|named| named.has_dots) {
        return None;
    }
    let here = Named::new(Path::new("."), work_dir);
    let first = named.first().unwrap_or(&here);
    let is_chosen = |target: &&NamedTarget| match (choices.targets.is_empty(), named.len()) {
        (false, 0) => choices.targets.contains(&target.name),
        (true, 0) => flags.settings.is_none() && target.path.starts_with(work_dir),
        (true, 1) => target.path == first.path,
        _ => false,
    };
    let mut invocation = flags.clone();
    match config.iter().flat_map(|config| &config.targets).filter(is_chosen).collect::<Vec<_>>()[..] {
        [] if !choices.targets.is_empty() => return None,
        [] => {
            let is_other_folder =
                named.len() <= 1 && flags.settings.is_none() && first.path.is_dir() && !first.is_program();
            if is_other_folder && flags.source == Default::default() {
                return None;
            }
        }
        [target] if choices.targets.len() <= 1 && Named::new(&target.path, work_dir).is_program() => {
            invocation = invocation.over(&target.flags);
            invocation.entries = vec![target.path.clone()];
        }
        _ => return None,
    }
    Some(config.iter().fold(invocation, |invocation, config| invocation.over(&config.flags)))
}

/// Finds the targets of a side.
pub struct Finder<'a> {
    /// The user's flags.
    pub choices: &'a Choices,
    /// The paths that the flags leave out.
    pub excluded: &'a Excluded,
    /// What git ignores.
    pub untracked: HashSet<PathBuf>,
    /// Whether all below a folder is one target.
    pub is_whole: bool,
}

impl Finder<'_> {
    /// What `paths` stand for in `checkout`. `other` is the other side of a comparison with a revision.
    pub fn side(&self, checkout: Checkout, mut paths: Vec<Named>, other: Option<&Checkout>) -> Outcome<Side> {
        let mut side = empty_side(checkout);
        let is_unnamed = paths.is_empty();
        if !self.choices.targets.is_empty() {
            self.add_chosen(&mut side, other)?;
            return Ok(side);
        }
        if is_unnamed {
            paths.push(Named::new(Path::new("."), side.checkout.host.work_dir()));
        }
        if self.is_one_program(&side.checkout.flags, &paths, is_unnamed) {
            let name = paths[0].name.to_string_lossy().into_owned();
            // A path that the old revision lacks is new.
            paths.retain(|named| !side.checkout.is_old() || named.path.exists());
            let entries =
                if is_unnamed { Vec::new() } else { paths.iter().map(|named| named.path.clone()).collect() };
            side.targets.extend(paths.first().map(|first| program(name, &first.path, entries)));
            return Ok(side);
        }
        let has_targets = |checkout: &Checkout| !targets_below(checkout, checkout.host.work_dir()).is_empty();
        if is_unnamed && has_targets(&side.checkout) {
            let work_dir = side.checkout.host.work_dir();
            side.selection.is_everything =
                side.checkout.config.iter().all(|config| config.folder == work_dir);
            for target in targets_below(&side.checkout, work_dir) {
                self.add_configured(&mut side, &target)?;
            }
            side.selection.is_list = true;
            side.watched.push(self.area(paths[0].scope()?, &side.checkout, false)?);
            return Ok(side);
        }
        for named in paths {
            // A path that only one side has was added or deleted.
            let is_absent = other.is_some() && named.path.symlink_metadata().is_err();
            if is_absent && (side.checkout.is_old() || side.checkout.flags.options.allow_empty) {
                continue;
            }
            let mut configured = targets_below(&side.checkout, &named.path);
            if self.is_alone(&named, configured.iter().any(|target| target.path == named.path)) {
                configured.retain(|target| target.path == named.path);
            }
            if self.choices.purpose == Purpose::Render && !named.has_dots && configured.len() > 1 {
                let names: Vec<_> = configured.iter().map(|target| target.name.as_str()).collect();
                return Err(Failure::usage(format!(
                    "{} is in several targets: pick one of {} with `--target`",
                    named.name.display(),
                    names.join(", ")
                )));
            }
            self.add_path(&mut side, &named, &configured)?;
        }
        Ok(side)
    }

    /// What OLD or NEW stands for. The targets of ken.yaml have no part in that, as each has only one folder.
    pub fn side_of_pair(&self, checkout: Checkout, named: Named) -> Outcome<Side> {
        let mut side = empty_side(checkout);
        if self.is_one_program(&side.checkout.flags, std::slice::from_ref(&named), false) {
            side.targets.push(program(
                named.name.to_string_lossy().into_owned(),
                &named.path,
                vec![named.path.clone()],
            ));
        } else if named.path.is_dir() || !self.is_whole {
            self.add_path(&mut side, &named, &[])?;
        } else {
            let mut target =
                Target::new(String::new(), side.checkout.host.work_dir(), Certainty::Named, Phase::Named);
            target.files.push(named.path);
            target.follows = false;
            side.targets.push(target);
        }
        if self.is_whole {
            side.targets
                .iter_mut()
                .for_each(|target| target.name = named.name.to_string_lossy().into_owned());
        }
        Ok(side)
    }

    /// Whether the paths are the entries of one program, as `ken run` takes them. Flags that are meant for one program
    /// keep a command to that.
    fn is_one_program(&self, flags: &Invocation, paths: &[Named], is_unnamed: bool) -> bool {
        if self.choices.purpose == Purpose::Vet || paths.iter().any(|named| named.has_dots) {
            return false;
        }
        let is_tailored = flags.settings.is_some()
            || !flags.overrides.is_empty()
            || !flags.options.path_selectors.is_empty();
        (is_unnamed && flags.settings.is_some())
            || paths.iter().any(|named| is_code(&named.path) && !named.path.is_dir())
            || ((is_tailored || paths.len() > 1) && paths.iter().any(Named::is_program))
    }

    /// Whether a folder stands only for the target that it is, and not for all below it.
    fn is_alone(&self, named: &Named, is_target: bool) -> bool {
        let purpose = self.choices.purpose;
        !named.has_dots && (purpose == Purpose::Render || (purpose == Purpose::Report && is_target))
    }

    fn add_chosen(&self, side: &mut Side, other: Option<&Checkout>) -> Outcome {
        let all = |checkout: &Checkout| targets_below(checkout, Path::new("/"));
        let own = all(&side.checkout);
        let known: Vec<_> =
            own.iter().cloned().chain(other.map(all).unwrap_or_default()).map(|target| target.name).collect();
        if !side.checkout.is_old()
            && let Some(unknown) = self.choices.targets.iter().find(|name| !known.contains(name))
        {
            let hint = if known.is_empty() {
                format!("targets are named in a {}, here or in a folder above", config::FILE)
            } else {
                format!("the targets are {}", known.join(", "))
            };
            return Err(Diagnostic::error(NO_INPUT, format!("there is no target `{unknown}`"))
                .suggest(unknown, &known)
                .hint(hint)
                .into());
        }
        side.selection.is_list = true;
        for target in own.iter().filter(|target| self.choices.targets.contains(&target.name)) {
            self.add_configured(side, target)?;
            // The folder of one target may hold the files of others.
            let is_shared =
                own.iter().any(|other| other.name != target.name && other.path.starts_with(&target.path));
            if target.path.is_dir() && !is_shared {
                let scope = Scope {
                    name: side.checkout.name_of(&target.path).into(),
                    root: target.path.clone(),
                    has_dots: false,
                };
                side.watched.push(self.area(scope, &side.checkout, false)?);
            }
        }
        Ok(())
    }

    fn add_configured(&self, side: &mut Side, configured: &NamedTarget) -> Outcome {
        let path = &configured.path;
        let named = Named { name: side.checkout.name_of(path).into(), path: path.clone(), has_dots: false };
        let mut target = match path.parent() {
            _ if side.checkout.is_old() && !path.exists() => return Ok(()),
            _ if is_code(path) => program(String::new(), path, vec![path.clone()]),
            Some(folder) if path.is_file() => Target {
                files: vec![path.clone()],
                ..Target::new(String::new(), folder, Certainty::Named, Phase::Named)
            },
            _ if configured.flags.settings.is_some() => program(String::new(), path, vec![path.clone()]),
            _ => self.area(named.scope()?, &side.checkout, true)?.as_one(&side.checkout),
        };
        target.name.clone_from(&configured.name);
        target.flags = Some(configured.flags.clone());
        if side.targets.iter().all(|known| known.name != target.name) {
            side.targets.push(target);
        }
        Ok(())
    }

    fn add_path(&self, side: &mut Side, named: &Named, configured: &[NamedTarget]) -> Outcome {
        if !is_stdin(&named.path) && self.excluded.covers(&named.path) {
            side.excluded += 1;
            return Ok(());
        }
        configured.iter().try_for_each(|target| self.add_configured(side, target))?;
        if !named.has_dots && !named.path.is_dir() {
            if configured.is_empty() {
                side.files_name.get_or_insert_with(|| named.name.to_string_lossy().into_owned());
                side.files.push(named.path.clone());
            }
            return Ok(());
        }
        let purpose = self.choices.purpose;
        side.checkout.host.admit(&named.path)?;
        let area = self.area(named.scope()?, &side.checkout, named.has_dots || purpose != Purpose::Vet)?;
        if self.is_whole {
            side.targets.extend(configured.is_empty().then(|| area.as_one(&side.checkout)));
            return Ok(());
        }
        let mut found = area.targets(&side.checkout);
        found.retain(|target| configured.iter().all(|known| known.path != target.home));
        if purpose != Purpose::Compare {
            found.retain(|target| target.certainty != Certainty::Base);
        }
        let mut homes =
            found.iter().map(|target| &target.home).chain(configured.iter().map(|target| &target.path));
        if self.is_alone(named, homes.any(|home| *home == named.path)) {
            found.retain(|target| target.home == named.path);
        } else if purpose == Purpose::Report {
            side.selection.is_list |= found.len() + configured.len() > 1;
            side.has_plain_manifests = true;
        }
        for mut target in found {
            match side.targets.iter().find(|known| known.name == target.name) {
                // Two of the user's paths overlap.
                Some(known) if known.home == target.home => continue,
                Some(_) => target.name.insert_str(0, "./"),
                None => {}
            }
            side.targets.push(target);
        }
        if named.has_dots {
            side.selection.is_list = true;
            side.selection.folders.push(area.scope.name_of(&area.scope.root).into());
        }
        side.areas.push(area);
        Ok(())
    }

    fn area(&self, scope: Scope, checkout: &Checkout, has_programs: bool) -> Outcome<Area> {
        let exclusions =
            Exclusions { untracked: &self.untracked, is_excluded: &|path| self.excluded.covers(path) };
        Ok(Area { survey: Survey::of(&scope.root, checkout, &exclusions)?, scope, has_programs })
    }
}

fn empty_side(checkout: Checkout) -> Side {
    Side {
        checkout,
        areas: Vec::new(),
        watched: Vec::new(),
        targets: Vec::new(),
        files: Vec::new(),
        files_name: None,
        excluded: 0,
        has_plain_manifests: false,
        selection: Selection::default(),
    }
}

fn program(name: String, first: &Path, entries: Vec<PathBuf>) -> Target {
    let home = if first.is_dir() { first } else { first.parent().unwrap_or(first) };
    Target { programs: vec![entries], ..Target::new(name, home, Certainty::Named, Phase::Named) }
}

fn targets_below(checkout: &Checkout, folder: &Path) -> Vec<NamedTarget> {
    let targets = checkout.config.iter().flat_map(|config| &config.targets);
    targets.filter(|target| target.path.starts_with(folder)).cloned().collect()
}
