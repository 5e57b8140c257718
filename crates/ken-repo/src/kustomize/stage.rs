//! Copies the inputs of a plan to a scratch folder, and runs kustomize there.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use ken::{Diagnostic, Json};
use ken_host::Outcome;
use ken_object::json::list;
use ken_project::packages::cannot_write;
use ken_project::{Scratch, cannot_read, read_regular, relative};

use super::Plan;
use crate::checkout::Checkout;
use crate::codes::BAD_KUSTOMIZATION;
use crate::tool;

/// The `buildMetadata` option that makes kustomize annotate each object with its file.
const ORIGINS: &str = "originAnnotations";

/// The outputs so far, by the digest of their inputs. Threads and both sides of a comparison share them.
#[derive(Default)]
pub struct Builds(Mutex<HashMap<String, Arc<Output>>>);

/// The output of one build. The first thread that needs it fills it, while the others wait.
type Output = OnceLock<Outcome<Arc<str>>>;

/// What kustomize made of a plan.
pub struct Build {
    /// The inputs of the build.
    pub plan: Plan,
    /// Whether the kustomization itself asks for the annotation that names each object's file.
    pub keeps_origins: bool,
    output: Arc<str>,
}

impl Build {
    /// Runs kustomize, unless an earlier build had the same inputs.
    pub fn of(mut plan: Plan, checkout: &Checkout) -> Outcome<Build> {
        plan.faults.extend(refused_downloads(&plan, checkout));
        if !plan.faults.is_empty() {
            return Err(plan.faults.into());
        }
        let mut keeps_origins = false;
        if let Some(settings) = plan.kustomizations.get_mut(&plan.folder) {
            let mut wanted = list(&settings["buildMetadata"]).to_vec();
            keeps_origins = wanted.contains(&ORIGINS.into());
            wanted.push(ORIGINS.into());
            settings["buildMetadata"] = wanted.into();
        }
        let stage = Stage::of(&plan, checkout)?;
        let mut builds = checkout.builds.0.lock().unwrap_or_else(PoisonError::into_inner);
        let slot = Arc::clone(builds.entry(stage.digest()).or_default());
        drop(builds);
        let output = slot.get_or_init(|| stage.run(&plan, checkout)).clone()?;
        Ok(Build { plan, keeps_origins, output })
    }

    /// The text of each object, which is what Flux substitutes variables in.
    pub fn documents(&self) -> impl Iterator<Item = &str> {
        let documents = self.output.split_inclusive("\n---\n");
        documents.map(|document| {
            document.strip_suffix("---\n").filter(|rest| rest.ends_with('\n')).unwrap_or(document)
        })
    }
}

fn refused_downloads(plan: &Plan, checkout: &Checkout) -> Vec<Diagnostic> {
    let flag = match checkout.permissions {
        tool::Permissions { sandbox: Some(_), .. } => "--sandbox",
        tool::Permissions { is_offline: true, .. } => "--offline or KEN_OFFLINE",
        _ => return Vec::new(),
    };
    // The address is not quoted, as it may hold a token.
    let refusal =
        Diagnostic::error(BAD_KUSTOMIZATION, format!("kustomize would download this, which {flag} forbids"));
    let refusal = refusal.hint("copy it into the repository, or run without that flag");
    plan.remotes.iter().map(|(_, span)| refusal.clone().at(*span, "")).collect()
}

/// The inputs, by their paths below the nearest folder that holds them all.
struct Stage {
    top: PathBuf,
    folder: PathBuf,
    files: Vec<(PathBuf, Vec<u8>)>,
    links: Vec<(PathBuf, PathBuf)>,
}

impl Stage {
    fn of(plan: &Plan, checkout: &Checkout) -> Outcome<Stage> {
        let all = || {
            plan.kustomizations.keys().chain(plan.files.keys()).chain(plan.links.keys()).chain(&plan.passed)
        };
        let top = plan.folder.ancestors().find(|above| all().all(|path| path.starts_with(above)));
        let top = top.unwrap_or(Path::new("/")).to_owned();

        let mut files = Vec::new();
        for (path, real) in &plan.files {
            let content = read_regular(real, true)
                .map_err(|error| cannot_read(Path::new(&checkout.name_of(real)), &error))?;
            files.push((relative(path, &top), content));
        }
        // Write each kustomization as JSON, so that kustomize cannot read more into it than the plan did.
        for (folder, settings) in &plan.kustomizations {
            files.push((relative(&folder.join("kustomization.yaml"), &top), as_yaml(settings).into_bytes()));
        }
        let is_below_link =
            |path: &Path| path.ancestors().skip(1).any(|above| plan.links.contains_key(above));
        let links = plan.links.iter().filter(|(link, _)| !is_below_link(link));
        let links = links
            .map(|(link, target)| (relative(link, &top), relative(target, link.parent().unwrap_or(link))));
        Ok(Stage { folder: relative(&plan.folder, &top), files, links: links.collect(), top })
    }

    fn digest(&self) -> String {
        let files: Vec<_> = self.files.iter().map(|(path, content)| (path, ken::digest(content))).collect();
        ken::digest(format!("{:?}", (&self.folder, files, &self.links)))
    }

    fn run(&self, plan: &Plan, checkout: &Checkout) -> Outcome<Arc<str>> {
        let scratch = Scratch::temporary()?;
        self.write(scratch.path()).map_err(|error| cannot_write(scratch.path(), &error))?;
        let restrictor =
            if plan.reads_across_folders { "LoadRestrictionsNone" } else { "LoadRestrictionsRootOnly" };
        let folder = Path::new(".").join(&self.folder);
        let arguments =
            ["build".as_ref(), "--load-restrictor".as_ref(), OsStr::new(restrictor), folder.as_os_str()];
        // Without a remote base, kustomize has no business on the network.
        let permissions = tool::Permissions { is_offline: plan.remotes.is_empty(), ..checkout.permissions };
        match tool::run("kustomize", &arguments, scratch.path(), permissions) {
            Ok(output) => Ok(String::from_utf8_lossy(&output).into()),
            Err(error) => {
                let mut fault = error.explain("kustomize", &format!("build {}", plan.name));
                fault.message =
                    fault.message.replace(&*scratch.path().to_string_lossy(), &checkout.name_of(&self.top));
                Err(fault.into())
            }
        }
    }

    fn write(&self, home: &Path) -> std::io::Result<()> {
        let place = |path: &Path| {
            let place = home.join(path);
            fs::create_dir_all(place.parent().unwrap_or(home)).map(|()| place)
        };
        self.files.iter().try_for_each(|(path, content)| fs::write(place(path)?, content))?;
        self.links.iter().try_for_each(|(link, target)| symlink(target, place(link)?))
    }
}

/// JSON is YAML, but for the raw characters that a YAML parser refuses or takes for line breaks.
fn as_yaml(settings: &Json) -> String {
    let mut text = String::new();
    for character in settings.to_string().chars() {
        match character {
            '\u{7f}'..='\u{9f}' | '\u{2028}' | '\u{2029}' | '\u{feff}' => {
                text += &format!("\\u{:04x}", character as u32)
            }
            _ => text.push(character),
        }
    }
    text
}
