//! Finds the changes whose effect on a cluster a diff does not show.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use ken_project::read_regular;
use ken_project::reads::FileSet;
use ken_review::Objects;
use ken_review::diff::{Action, Diff, Ignore, ObjectDiff, Unseen};

use crate::artifact::Artifact;
use crate::assemble::Insight;
use crate::charts;
use crate::checkout::Checkout;
use crate::flux::{self, Deployer, Index, Key, Sources};
use crate::recognise;
use crate::repository::Side;

/// The fields of a deployer or a source that say only when it is reconciled.
const TIMING: [&str; 8] = [
    "interval",
    "retryInterval",
    "timeout",
    "dependsOn",
    "wait",
    "healthChecks",
    "healthCheckExprs",
    "rollout",
];

/// One side of a target that was compared.
pub struct Compared<'a> {
    /// Its files.
    pub checkout: &'a Checkout,
    /// Its folder.
    pub home: &'a Path,
    /// Its objects.
    pub objects: &'a Objects,
    /// Which of the target's deployers could be followed.
    pub insight: &'a Insight,
}

/// The deployers of `new` that have changed, or whose inputs have, while their objects are not in `diff`.
pub fn of_objects(
    diff: &Diff,
    [old, new]: [Compared; 2],
    rules: &[Ignore],
    reads: &mut FileSet,
) -> Vec<Unseen> {
    let deployers: Vec<_> =
        new.objects.items.iter().filter_map(|object| Some((object, Deployer::of(object)?))).collect();
    if deployers.is_empty() {
        return Vec::new();
    }
    let key_of = |object: &ObjectDiff| Key::new(&object.id.kind, &object.id.namespace, &object.id.name);
    let changed: HashMap<_, _> = diff
        .objects
        .iter()
        .filter(|object| is_substantial(object))
        .map(|object| (key_of(object), object))
        .collect();
    let [old_sources, sources] = [&old, &new].map(|side| Sources {
        checkout: side.checkout,
        index: Index::of(&side.objects.items),
        home: side.home,
    });
    let has_changed = |key: &&Key| {
        changed.contains_key(key)
            || sources.index.find(key).is_some_and(|object| changed.contains_key(&Key::of(object)))
    };

    let mut unseen = Vec::new();
    for (object, deployer) in deployers {
        let key = Key::of(object);
        let was = old_sources.index.find(&key);
        let is_open =
            new.insight.opened.contains(&key) && (was.is_none() || old.insight.opened.contains(&key));
        if is_open {
            continue;
        }
        let mut inputs = flux::inputs_of(object);
        let mut has_new_chart = false;
        match deployer {
            Deployer::HelmRelease => {
                let found = charts::inputs_of(&object.data, &sources);
                inputs.extend(
                    found.objects.iter().map(|(kind, namespace, name)| Key::new(kind, namespace, name)),
                );
                let before = was
                    .map(|was| local_digests(charts::inputs_of(&was.data, &old_sources), &old, rules, reads));
                has_new_chart = before != Some(local_digests(found, &new, rules, reads));
            }
            _ => inputs.extend(sources.objects_of(&flux::source_of(object))),
        }
        let cause = match inputs.iter().find(has_changed) {
            _ if rules.iter().any(|rule| rule.covers(object, &new.checkout.host.sources)) => continue,
            _ if changed.contains_key(&key) => {
                if was.is_some() { "it has changed" } else { "it is new" }.to_owned()
            }
            Some(input) => format!("{input} has changed"),
            None if has_new_chart && was.is_some() => "its chart has changed".to_owned(),
            None => continue,
        };
        let obstacle = match (new.insight.unopened.get(&key).or(old.insight.unopened.get(&key)), deployer) {
            (Some(reason), _) => reason,
            (None, Deployer::HelmRelease) if new.checkout.charts.is_none() => {
                "its chart is expanded only with --charts"
            }
            (None, Deployer::Kustomization | Deployer::KclRun | Deployer::KclArtifact) => {
                "it is followed only from the folder of a cluster"
            }
            (None, _) => "ken does not look into what it deploys",
        };
        unseen.push(Unseen::new(key.to_string(), format!("{cause}, and {obstacle}")));
    }

    let selects_other_content = |object: &ObjectDiff| {
        let is_address = |path: &str| {
            ["spec.url", "spec.ref", "spec.include", "spec.bucketName", "spec.prefix"]
                .iter()
                .any(|start| path.starts_with(start))
        };
        object.action == Action::Update
            && (object.id.kind == "Secret" || object.changes.iter().any(|change| is_address(&change.path)))
    };
    for (key, meaning) in new
        .insight
        .relied_on
        .iter()
        .filter(|(key, _)| changed.get(key).is_some_and(|object| selects_other_content(object)))
    {
        unseen.push(Unseen::new(key.to_string(), *meaning));
    }
    unseen
}

/// Whether the change goes beyond labels, annotations and timing.
fn is_substantial(object: &ObjectDiff) -> bool {
    let is_idle = |path: &str| {
        let field = path.strip_prefix("spec.").and_then(|rest| rest.split(['.', '[']).next());
        path.starts_with("metadata") || field.is_some_and(|field| TIMING.contains(&field))
    };
    object.action != Action::Update || !object.changes.iter().all(|change| is_idle(&change.path))
}

/// The digests of a release's files in the repository. They count as read, since the release stands for them.
fn local_digests(
    inputs: charts::Inputs,
    side: &Compared,
    rules: &[Ignore],
    reads: &mut FileSet,
) -> BTreeSet<(PathBuf, String)> {
    let disk = Artifact::disk(side.checkout.boundary(side.home));
    let mut digests = BTreeSet::new();
    for top in inputs.local_chart.iter().chain(&inputs.local_files) {
        for (path, real) in disk.files_below(top) {
            let is_ignored = rules.iter().any(|rule| rule.covers_file(&side.checkout.name_of(&path)));
            if !recognise::is_documentation(&path) && !is_ignored {
                reads.insert(&real);
                digests.insert((
                    ken_project::relative(&path, top),
                    ken::digest(read_regular(&real, true).unwrap_or_default()),
                ));
            }
        }
    }
    digests
}

/// The changed files below the user's folders that could matter to a cluster, and that no target has read. The second
/// result is how many more `rules` leave out.
pub fn of_files(sides: [&Side; 2], reads: &FileSet, rules: &[Ignore]) -> (Vec<Unseen>, usize) {
    // By name: the file on each side, and the name of its chart.
    let mut files = BTreeMap::<String, ([Option<&PathBuf>; 2], Option<String>)>::new();
    for (position, side) in sides.iter().enumerate() {
        let flag_paths = paths_of_flags(side);
        for area in side.areas.iter().chain(&side.watched) {
            for file in
                area.survey.files.iter().filter(|file| !flag_paths.iter().any(|path| file.starts_with(path)))
            {
                let chart = area.survey.chart_of(file);
                if chart.map_or_else(
                    || recognise::may_bear_on_cluster(file),
                    |_| !recognise::is_documentation(file),
                ) {
                    let entry = files.entry(area.scope.name_of(file)).or_default();
                    entry.0[position] = Some(file);
                    entry.1 = chart.map(|chart| area.scope.name_of(chart));
                }
            }
        }
    }

    let mut unseen = Vec::new();
    let mut ignored = 0;
    for (name, (paths, chart)) in files {
        if paths.iter().flatten().any(|path| reads.contains(path)) {
            continue;
        }
        let texts = paths.map(|path| path.map(|path| text_of(path)));
        let mut versions = texts.iter().flatten();
        if texts[0] == texts[1]
            || (chart.is_none()
                && !versions.any(|text| {
                    recognise::bears_on_cluster(Path::new(&name), &String::from_utf8_lossy(text))
                }))
        {
            continue;
        }
        if rules.iter().any(|rule| rule.covers_file(&name)) {
            ignored += 1;
            continue;
        }
        let verb = match texts {
            [None, _] => "is new",
            [_, None] => "is gone",
            _ => "has changed",
        };
        unseen.push(match chart {
            Some(chart) => Unseen::new(chart, "the chart has changed, and no HelmRelease here uses it"),
            None => Unseen::new(name, format!("the file {verb}, and is a part of nothing that ken builds")),
        });
    }
    unseen.dedup();
    (unseen, ignored)
}

/// The content of a file without what an editor or git may add. One that cannot be read is empty.
fn text_of(path: &Path) -> Vec<u8> {
    let mut content = read_regular(path, true).unwrap_or_default();
    content.retain(|byte| *byte != b'\r');
    content.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&content).to_vec()
}

/// The schemas and policies that flags name. They judge objects, and make none.
fn paths_of_flags(side: &Side) -> Vec<PathBuf> {
    let checkout = &side.checkout;
    let layers =
        side.targets.iter().map(|target| target.flags.as_ref()).filter(Option::is_some).chain([None]);
    let schemas = layers.map(|layer| checkout.invocation(layer).schemas);
    let paths = schemas.flat_map(|schemas| schemas.crds.into_iter().chain(schemas.policies));
    let paths = paths.map(|path| crate::artifact::normalised(&checkout.host.work_dir().join(path)));
    // `--policy .` must not stand for the whole repository.
    let roots: Vec<_> = side.areas.iter().chain(&side.watched).map(|area| &area.scope.root).collect();
    paths.filter(|path| !roots.iter().any(|root| root.starts_with(path))).collect()
}
