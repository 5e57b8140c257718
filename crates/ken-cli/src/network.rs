//! The flags that say whether and from where packages are downloaded.

use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};

use ken::diagnostics::harmless;
use ken_packages::{Fetcher, Progress, Settings, Source};
use ken_project::packages::{Kind, Reference, Remote, module_of};
use ken_project::{LockUse, Request};

use crate::console::{Console, Failure, Outcome};

#[derive(Clone, Copy, Default, clap::Args)]
pub struct NetworkFlags {
    /// Download nothing, as `KEN_OFFLINE=1` also says
    #[arg(long, help_heading = "Packages")]
    pub offline: bool,
    /// Accept any server's certificate
    #[arg(long, help_heading = "Packages")]
    pub insecure_skip_tls_verify: bool,
}

impl NetworkFlags {
    pub fn fetcher(self, console: &Console) -> Fetcher {
        let mut settings = Settings::from_environment();
        settings.offline |= self.offline;
        settings.skip_tls_verify = self.insecure_skip_tls_verify;
        let fetcher = Fetcher::new(settings);
        if console.shows_notes() { fetcher.with_progress(show) } else { fetcher }
    }
}

fn show(progress: Progress) {
    let mebibytes = |bytes: u64| format!("{:.1}", bytes as f64 / f64::from(1 << 20));
    let text = match progress {
        Progress::Started(source) => format!("downloading {}\n", harmless(source)),
        _ if !io::stderr().is_terminal() => return,
        Progress::Received { done, total } => {
            let total = total.map(|total| format!(" of {}", mebibytes(total)));
            format!("\x1b[2K{}{} MiB\r", mebibytes(done), total.unwrap_or_default())
        }
        Progress::Ended => "\x1b[2K".to_owned(),
    };
    let _ = io::stderr().write_all(text.as_bytes());
}

#[derive(Default, clap::Args)]
pub struct SourceFlags {
    /// The package is in this git repository
    #[arg(long, value_name = "URL", conflicts_with = "oci", help_heading = "Packages")]
    git: Option<String>,
    /// The package is in this registry's repository
    #[arg(long, value_name = "URL", help_heading = "Packages")]
    oci: Option<String>,
    /// Take this tag of it
    #[arg(short, long, conflicts_with_all = ["commit", "branch"], help_heading = "Packages")]
    tag: Option<String>,
    /// Take this commit of it
    #[arg(short, long, conflicts_with = "branch", help_heading = "Packages")]
    commit: Option<String>,
    /// Take this branch of it
    #[arg(short, long, help_heading = "Packages")]
    branch: Option<String>,
}

impl SourceFlags {
    pub fn reference(&self) -> Option<Reference> {
        let (tag, commit) =
            (self.tag.clone().map(Reference::Tag), self.commit.clone().map(Reference::Commit));
        tag.or(commit).or(self.branch.clone().map(Reference::Branch))
    }

    /// Whether `--oci` names a repository and leaves the registry to `KPM_REG`.
    pub fn is_hostless(&self) -> bool {
        let is_host = |first: &str| first.contains(['.', ':']) || first == "localhost";
        self.oci.as_ref().is_some_and(|url| !url.split('/').next().is_some_and(is_host))
    }

    /// The source that the flags name, or that one of `words` does, which is then taken out.
    pub fn source(&self, words: &mut Vec<PathBuf>) -> Outcome<Option<Source>> {
        let mut sources = Vec::new();
        for address in words.extract_if(.., |word| is_address(word)) {
            sources.push(Source::parse(&address.to_string_lossy())?);
        }
        sources.extend(self.oci.as_deref().map(|url| Remote::oci(url).into()));
        if let Some(url) = &self.git {
            sources.push(match std::fs::canonicalize(url) {
                Ok(folder) => Remote::git(&folder.to_string_lossy(), Reference::Newest).into(),
                Err(_) if url.starts_with("git://") => Source::parse(url)?,
                Err(_) => Remote::git(url, Reference::Newest).into(),
            });
        }
        let (source, None) = (sources.pop(), sources.pop()) else {
            return Err(Failure::Usage("only one address can be given".to_owned()));
        };
        let kind = source.as_ref().and_then(Source::remote).map(|remote| remote.kind);
        match (source, self.reference()) {
            (Some(source), Some(reference)) => match (kind, &reference) {
                (Some(Kind::Git), _) | (Some(Kind::Oci), Reference::Tag(_)) => Ok(Some(source.at(reference))),
                _ => {
                    Err(Failure::Usage(format!("{source} is no git repository; for one, write `--git URL`")))
                }
            },
            (source, _) => Ok(source),
        }
    }

    /// Puts downloads in place of the addresses and archives that `request` names.
    pub fn download(&self, request: &mut Request, fetcher: impl Fn() -> Fetcher) -> Outcome {
        let is_archive = |entry: &Path| {
            let name = entry.as_os_str().as_encoded_bytes();
            [".tar", ".tgz", ".tar.gz"].iter().any(|end| name.ends_with(end.as_bytes())) && entry.is_file()
        };
        let mut downloads = Vec::new();
        if self.git.is_some() || self.oci.is_some() || self.reference().is_some() {
            let no_source =
                || Failure::Usage("a tag, commit or branch needs an address, `--git` or `--oci`".to_owned());
            let source = self.source(&mut request.entries)?.ok_or_else(no_source)?;
            // As for `kcl run`, a word that is no file is the name of a package within the source.
            let is_name = |word: &mut PathBuf| {
                let text = word.to_string_lossy();
                !word.exists() && text != "-" && !text.contains(['/', '*']) && !text.ends_with(".k")
            };
            let name = request.entries.pop_if(is_name).map(|name| name.display().to_string());
            let (top, entry) = fetcher().store(&self.with_host(source, &fetcher()).with_package(name))?;
            request.entries.insert(0, entry);
            downloads.push(top);
        }
        for entry in &mut request.entries {
            if is_address(entry) {
                let (top, inner) = fetcher().store(&Source::parse(&entry.to_string_lossy())?)?;
                *entry = inner;
                downloads.push(top);
            } else if is_archive(entry) {
                *entry = fetcher().store_archive(entry)?;
                downloads.push(entry.clone());
            }
        }
        if downloads.is_empty() {
            return Ok(());
        }
        // The working directory's kcl.yaml is about another program.
        request.only_named_settings |= request.entries.iter().any(|entry| entry.is_file());
        // A download may not name the user's files, though the user may.
        let is_own = |path: &&PathBuf| !downloads.iter().any(|top| path.starts_with(top));
        let named = request.entries.iter().chain(&request.settings).filter(is_own);
        let named = named.filter_map(|path| std::fs::canonicalize(path).ok());
        let own = named.map(|path| module_of(path.parent().filter(|_| path.is_file()).unwrap_or(&path)));
        request.boundary = own.chain(downloads.clone()).collect();
        if request.lock == LockUse::Extend {
            request.lock = LockUse::Follow;
        }
        Ok(())
    }

    /// `source`, in the default registry if `--oci` named none.
    pub fn with_host(&self, source: Source, fetcher: &Fetcher) -> Source {
        let Some(remote) = source.remote().filter(|_| self.is_hostless()) else { return source };
        let address = format!("{}/{}", fetcher.settings().default_registry.host, remote.address);
        Remote { address, ..remote.clone() }.into()
    }
}

fn is_address(word: &Path) -> bool {
    word.to_str().is_some_and(Source::is_remote) && !word.exists()
}
