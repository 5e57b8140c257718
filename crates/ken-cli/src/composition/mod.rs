//! Reads a Composition and its inputs, for `ken compose`, `ken diff`, `ken explain` and `ken test`.

mod flags;
mod reader;

use std::cell::RefCell;
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use ken::{Diagnostic, Limits, SourceMap, Validator};
use ken_compose::{Composed, Request, Steps, Validation};
use ken_project::codes::NO_INPUT;

pub use self::flags::{CompositionFlags, ForComposites};
use self::reader::Reader;
use crate::console::{Console, Failure, Outcome};
use crate::inputs::STDIN;
use crate::network::NetworkFlags;
use crate::revision::Revision;

const TIMEOUT: Duration = Duration::from_secs(60);

/// All but the Composition, so that it can serve both sides of a comparison.
pub struct Setup {
    composites: Vec<PathBuf>,
    flags: CompositionFlags,
    work_dir: PathBuf,
    pub limits: Limits,
    pub network: NetworkFlags,
    /// What standard input and pipes held, since they can be read only once.
    streams: RefCell<HashMap<PathBuf, Vec<u8>>>,
}

impl ForComposites {
    /// None without `--xr`. `request` holds the flags that are shared with programs.
    pub fn setup(
        self,
        request: &ken_project::Request,
        network: NetworkFlags,
        console: &Console,
    ) -> Outcome<Option<Setup>> {
        let wrong = |message: &str| Err(Failure::Usage(message.to_owned()));
        if self.composites.is_empty() {
            let has_flags = self.flags != CompositionFlags::default();
            return if has_flags { wrong("the flags for compositions need `--xr`") } else { Ok(None) };
        }
        let (given, mut plain) = (&request.options, ken::Options::default());
        (plain.limits, plain.leak, plain.allow_empty) = (given.limits, given.leak, given.allow_empty);
        if *given != plain || !request.settings.is_empty() || !request.externals.is_empty() {
            return wrong("with `--xr`, flags such as -D do not apply: a step has its own `config`");
        }
        if request.entries.iter().any(|entry| entry == Path::new(STDIN)) {
            return wrong("with `--xr`, the Composition must be a file or a folder");
        }
        let mut setup = Setup::new(self.composites, self.flags, request.work_dir.clone());
        (setup.limits, setup.network) = (given.limits, network);
        setup.read_stdin(&[], || console.read_stdin())?;
        Ok(Some(setup))
    }
}

impl Setup {
    pub fn new(composites: Vec<PathBuf>, flags: CompositionFlags, work_dir: PathBuf) -> Setup {
        Setup {
            composites,
            flags,
            work_dir,
            limits: Limits::default(),
            network: NetworkFlags::default(),
            streams: RefCell::default(),
        }
    }

    /// Calls `read` if one of the inputs is `-`.
    pub fn read_stdin(&self, compositions: &[PathBuf], read: impl FnOnce() -> Outcome<Vec<u8>>) -> Outcome {
        let paths =
            self.composites.iter().chain(compositions).map(PathBuf::as_path).chain(self.flags.paths());
        match paths.filter(|path| *path == Path::new(STDIN)).count() {
            0 => {}
            1 => self.streams.borrow_mut().extend([(STDIN.into(), read()?)]),
            _ => return Err(Failure::Usage("standard input can hold only one of the inputs".to_owned())),
        }
        Ok(())
    }

    /// Composes, and passes on what there is to say of any side but the old.
    pub fn compose(
        &self,
        compositions: &[PathBuf],
        revision: Option<&Revision>,
        validator: Validator,
        validation: Validation,
        console: &mut Console,
    ) -> Outcome<Composed> {
        let request = self.request(compositions, revision, validation, &console.sources)?;
        let report = ken_compose::compose(&request, validator, |done, all| {
            if all > 1 && done.is_multiple_of(20) {
                console.progress(&format!("composing {done} of {all}"));
            }
        });
        console.progress("");
        let is_old = validation == Validation::Baseline;
        console.printed(if is_old { "" } else { &report.printed });
        let Some(composed) = report.composed else { return Err(report.diagnostics.into()) };
        console.report(report.diagnostics.into_iter().filter(|_| !is_old));
        Ok(composed)
    }

    /// With a `revision`, the Compositions are as they were then, and so are those XRs, XRDs and sources that it
    /// has. The rest stands for the cluster, which is the same for both sides.
    pub fn request(
        &self,
        compositions: &[PathBuf],
        revision: Option<&Revision>,
        validation: Validation,
        sources: &Arc<SourceMap>,
    ) -> Outcome<Request> {
        let flags = &self.flags;
        let now = Reader { sources, work_dir: &self.work_dir, revision: None, streams: &self.streams };
        let then = Reader { revision, ..now };
        let existed = |path: &&PathBuf| revision.is_none_or(|it| it.path_of(&self.work_dir, path).exists());
        let compositions: Vec<_> = compositions.iter().filter(existed).cloned().collect();
        let definitions = then.files(&flags.xrd, "CompositeResourceDefinition")?;
        if let Some(folder) = flags.xrd.first().filter(|_| definitions.is_empty() && revision.is_none()) {
            return Err(
                Diagnostic::error(NO_INPUT, format!("there is no XRD in {}", folder.display())).into()
            );
        }
        Ok(Request {
            sources: Arc::clone(sources),
            work_dir: then.locate(Path::new("")),
            composites: then.files(&self.composites, "")?,
            compositions: then.files_with_folders(&compositions, "Composition")?,
            definitions,
            observed: now.files(&flags.observed_resources, "")?,
            required: now.files(&flags.required_resources, "")?,
            credentials: now.files(&flags.function_credentials, "")?,
            context: now.context(flags)?,
            steps: Steps {
                functions: now.files(&flags.functions, "")?,
                addresses: flags.addresses.clone(),
                sources: flags.sources.iter().map(|(step, path)| (step.clone(), then.locate(path))).collect(),
                skipped: flags.skipped.clone(),
                timeout: flags.timeout.unwrap_or(TIMEOUT),
                limits: self.limits,
                offline: self.network.offline,
                skip_tls_verify: self.network.insecure_skip_tls_verify,
            },
            validation,
        })
    }
}
