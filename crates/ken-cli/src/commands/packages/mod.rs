//! `ken mod`: dependencies and publishing.

mod naming;

use std::fs;
use std::path::{Path, PathBuf};

use ken::Diagnostic;
use ken_packages::{Archive, Fetcher, Module, Source};
use ken_project::LockUse;
use ken_project::packages::cannot_write;
use serde_json::json;

use crate::console::{Console, Outcome};
use crate::flags::{NetworkFlags, SourceFlags};

/// Adds, locks, vendors and publishes packages, as `kcl mod` does
#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Action,
}

// Deferred, so that other commands do not pay for these flags as they start.
#[derive(clap::Subcommand)]
#[command(defer = true)]
enum Action {
    /// Makes a folder a module
    Init {
        /// The folder, whose name the module takes [default: the working directory]
        name: Option<PathBuf>,
        /// The module's version
        #[arg(long, default_value = "0.0.1")]
        version: String,
    },
    /// Adds a dependency to kcl.mod, or changes one, and locks it
    Add {
        /// `NAME`, `NAME:VERSION`, an address or a folder. With a source, a name picks a package within it
        #[arg(value_name = "PACKAGE")]
        words: Vec<PathBuf>,
        /// The package is in this folder
        #[arg(long, value_name = "FOLDER", conflicts_with_all = ["git", "oci", "tag", "commit", "branch"])]
        path: Option<PathBuf>,
        /// Import it by this name
        #[arg(long, value_name = "NAME")]
        rename: Option<String>,
        #[command(flatten)]
        source: SourceFlags,
        #[command(flatten)]
        flags: ModuleFlags,
    },
    /// Downloads and verifies all dependencies, takes the newest of what kcl.mod leaves open, and writes the lock
    Update {
        /// The module [default: the one that the working directory is in]
        folder: Option<PathBuf>,
        #[command(flatten)]
        flags: ModuleFlags,
    },
    /// Copies the downloaded dependencies into `vendor`
    Vendor {
        #[command(flatten)]
        flags: ModuleFlags,
    },
    /// Prints each package beside each of its dependencies
    Graph {
        #[command(flatten)]
        flags: ModuleFlags,
    },
    /// Prints the folder of each dependency, as JSON
    Metadata {
        /// Update first
        #[arg(long)]
        update: bool,
        /// Vendor first
        #[arg(long)]
        vendor: bool,
        #[command(flatten)]
        flags: ModuleFlags,
    },
    /// Writes the module as `NAME_VERSION.tar`
    Pkg {
        /// The folder for the file
        #[arg(long, value_name = "FOLDER", default_value = ".")]
        target: PathBuf,
        /// Vendor first, so that the file holds the dependencies too
        #[arg(long)]
        vendor: bool,
        #[command(flatten)]
        flags: ModuleFlags,
    },
    /// Publishes the module in a registry
    Push {
        /// `oci://HOST/REPOSITORY`, perhaps with a tag [default: its name and version in the default registry]
        address: Option<String>,
        /// Publish this file of `ken mod pkg` instead
        #[arg(long = "tar_path", alias = "tar-path", value_name = "FILE")]
        tar_path: Option<PathBuf>,
        /// Vendor first, so that the package holds the dependencies too
        #[arg(long)]
        vendor: bool,
        /// Replace a version that is published already
        #[arg(long)]
        force: bool,
        #[command(flatten)]
        flags: ModuleFlags,
    },
    /// Downloads a package into a folder, and prints that
    Pull {
        /// `NAME`, `NAME:VERSION` or an address, and then the folder to put it below
        #[arg(value_name = "PACKAGE")]
        words: Vec<PathBuf>,
        #[command(flatten)]
        source: SourceFlags,
        #[command(flatten)]
        network: NetworkFlags,
    },
}

#[derive(clap::Args)]
struct ModuleFlags {
    /// Refuse a lock that does not fit kcl.mod, and do not write it
    #[arg(long, help_heading = "Packages")]
    locked: bool,
    /// Neither read nor write the lock
    #[arg(
        long = "no_sum_check",
        alias = "no-sum-check",
        conflicts_with = "locked",
        help_heading = "Packages"
    )]
    no_sum_check: bool,
    #[command(flatten)]
    network: NetworkFlags,
}

impl ModuleFlags {
    fn open(&self, folder: Option<&Path>, console: &Console) -> Outcome<Module> {
        let lock = match self {
            ModuleFlags { locked: true, .. } => LockUse::Require,
            ModuleFlags { no_sum_check: true, .. } => LockUse::Ignore,
            _ => LockUse::Follow,
        };
        Ok(Module::open(
            folder.unwrap_or(Path::new(".")),
            &console.host()?.fetcher(self.network.into()),
            lock,
            &console.sources,
        )?)
    }

    fn pack(
        &self,
        folder: Option<&Path>,
        vendor: bool,
        pack: fn(&Module) -> Result<Archive, Box<Diagnostic>>,
        console: &mut Console,
    ) -> Outcome<Archive> {
        let mut module = self.open(folder, console)?;
        if vendor {
            tell(module.vendor()?, console);
        }
        let mut archive = pack(&module)?;
        console.report(archive.warnings.drain(..));
        Ok(archive)
    }
}

pub fn execute(args: Args, console: &mut Console) -> Outcome {
    match args.action {
        Action::Init { name, version } => {
            let created = ken_packages::init(&name.unwrap_or_else(|| ".".into()), &version)?;
            let shown = created.iter().map(|file| file.strip_prefix(".").unwrap_or(file).display());
            tell(shown.map(|file| format!("created {file}")).collect(), console);
        }
        Action::Add { words, path, rename, source, flags } => {
            let addition = naming::addition(words, path, &source.into(), &console.host()?)?;
            tell(flags.open(None, console)?.add(&addition, rename.as_deref())?, console);
        }
        Action::Update { folder, flags } => tell(flags.open(folder.as_deref(), console)?.update()?, console),
        Action::Vendor { flags } => tell(flags.open(None, console)?.vendor()?, console),
        Action::Graph { flags } => console.write_stdout(&flags.open(None, console)?.graph()?)?,
        Action::Metadata { update, vendor, flags } => {
            let mut module = flags.open(None, console)?;
            if update {
                module.update()?;
            }
            if vendor {
                module.vendor()?;
            }
            let mut packages = serde_json::Map::new();
            for package in module.packages()? {
                let entry = json!({"name": package.name, "manifest_path": package.folder.to_string_lossy()});
                packages.insert(package.name, entry);
            }
            packages.sort_keys();
            console.write_stdout(&format!("{}\n", json!({"packages": packages})))?;
        }
        Action::Pkg { target, vendor, flags } => {
            let archive = flags.pack(None, vendor, Module::pack, console)?;
            let file = target.join(archive.file_name());
            fs::create_dir_all(&target).map_err(|error| cannot_write(&target, &error))?;
            ken_project::replace_file(&file, &archive.tar)?;
            console.write_stdout(&format!("{}\n", file.strip_prefix(".").unwrap_or(&file).display()))?;
        }
        Action::Push { address, tar_path, vendor, force, flags } => {
            let to = address.as_deref().map(Source::parse).transpose()?;
            let fetcher = console.host()?.fetcher(flags.network.into());
            let archive = match tar_path {
                Some(file) => repack(&file, vendor, &flags, &fetcher, console)?,
                None => flags.pack(None, vendor, Module::pack, console)?,
            };
            console.progress(&format!("pushing {}", archive.file_name()));
            let pushed = fetcher.push(&archive, to.as_ref(), force);
            console.progress("");
            let (place, digest) = pushed?;
            console.write_stdout(&format!("{place}@{digest}\n"))?;
        }
        Action::Pull { words, source, network } => {
            naming::pull(words, &source.into(), network.into(), console)?
        }
    }
    Ok(())
}

fn tell(changes: Vec<String>, console: &mut Console) {
    if changes.is_empty() {
        console.note("nothing to change");
    }
    changes.into_iter().for_each(|change| console.note(change));
}

fn repack(
    file: &Path,
    vendor: bool,
    flags: &ModuleFlags,
    fetcher: &Fetcher,
    console: &mut Console,
) -> Outcome<Archive> {
    let content = ken_project::read_file(file)?;
    let scratch = ken_project::Scratch::temporary()?;
    // A module locks its folder, and so does a scratch folder.
    let folder = scratch.path().join("module");
    std::fs::create_dir(&folder).map_err(|error| cannot_write(&folder, &error))?;
    ken_packages::unpack(&content[..], &folder, fetcher.settings().limits)?;
    if !folder.join("kcl.mod").is_file() {
        let message = format!("{} has no kcl.mod at its top", file.display());
        return Err(Diagnostic::error(ken_packages::codes::CANNOT_PUBLISH, message).into());
    }
    flags.pack(Some(&folder), vendor, Module::repack, console)
}
