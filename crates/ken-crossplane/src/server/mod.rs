//! Starts the function, and serves it until a signal comes.

mod grpc;
mod listen;

use std::error::Error;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use ken_function::proto::DESCRIPTORS;
use ken_sandbox::Sandbox;
use tokio::signal::unix::{SignalKind, signal};
use tonic::transport::{Certificate, Identity, Server, ServerTlsConfig};

use self::grpc::Runner;
use self::listen::Listener;
use crate::cache::Programs;
use crate::definitions;
use crate::flags::{Flags, Network};
use crate::function::Function;
use crate::job::Setup;
use crate::metrics::Metrics;
use crate::pool::Pool;
use ken_host::source::SourceHost;

const METRICS_ADDRESS: &str = ":8080";
const HANDSHAKE: Duration = Duration::from_secs(30);
/// How long calls under way may go on after a signal. Kubernetes waits 30 seconds.
const GRACE: Duration = Duration::from_secs(20);
/// No program may read these, whatever folder its source or a dependency is in.
const PRIVATE_FOLDERS: [&str; 6] = ["/proc", "/sys", "/dev", "/tls", "/run/secrets", "/var/run/secrets"];
const GIT_LOGINS: [&str; 5] = [".ssh", ".git-credentials", ".gitconfig", ".config/git", ".netrc"];

/// Serves the function until a signal stops it.
pub fn run(flags: &Flags) -> Result<(), String> {
    let tls = if flags.insecure { None } else { flags.tls_certs_dir.as_deref().map(tls).transpose()? };
    // Workers do the work. One thread is enough to pass it on.
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().map_err(with_causes)?;
    let function = Arc::new(function(flags)?);
    let served = runtime.block_on(serve(flags, tls, Arc::clone(&function)));
    runtime.shutdown_background();
    function.programs.remove_files();
    served
}

fn function(flags: &Flags) -> Result<Function, String> {
    let limits = flags.limits();
    let metrics = Arc::new(Metrics::new());
    let setup = Setup {
        kube_version: flags.kube_version.to_string(),
        definitions: definitions::read(&flags.crds)?,
        validation: flags.validation,
        requests_schemas: flags.request_schemas,
        policies: ken_host::operator_policies(&flags.policies, limits)?,
        limits,
    };
    let setup = postcard::to_extend(&setup, Vec::new()).map_err(|error| error.to_string())?;
    let mut sandbox = Sandbox::new();
    sandbox.timeout = flags.timeout;
    sandbox.cache = flags.cache_size;
    // Leave room for the memory budget to fail first, since its error can name the line.
    let kept = flags.cache_size.saturating_mul(2).saturating_add(setup.len() * 16);
    sandbox.memory = limits.memory.saturating_mul(3).saturating_add(kept).saturating_add(256 << 20);
    sandbox.self_test().map_err(with_causes)?;

    let mut host = SourceHost::new(std::env::current_dir().map_err(with_causes)?);
    // The function's files and flags come from whoever built its image, and are trusted.
    host.packages.reach = ken_project::Reach::anywhere();
    host.packages.limits = Default::default();
    // Crossplane gives up on a reconcile after two minutes.
    host.packages.timeout = Duration::from_secs(90);
    if let Some(file) = &flags.dependencies {
        host.dependencies = String::from_utf8_lossy(&read(file)?).into_owned();
        host.check_dependencies()?;
    }
    let programs = Programs::new(host, private_paths(flags), flags.recheck_after, metrics.downloads.clone());

    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let lanes = flags.workers.map_or(cores.clamp(2, 4), |workers| workers.get().into());
    Ok(Function {
        default_source: flags.default_source.clone(),
        programs,
        pool: Arc::new(Pool::new(sandbox, setup.into(), lanes, metrics.busy_workers.clone())),
        metrics,
        // A fatal response holds the request's desired state.
        most_reply_bytes: limits.output.saturating_add(most_request_bytes(flags) + (1 << 20)),
    })
}

fn private_paths(flags: &Flags) -> impl Iterator<Item = PathBuf> {
    let key = flags.tls_certs_dir.iter().map(|folder| folder.join("tls.key"));
    let logins = std::env::home_dir().into_iter().flat_map(|home| GIT_LOGINS.map(|name| home.join(name)));
    let logins = logins.chain(ken_packages::credential_files()).chain(flags.dependencies.clone());
    PRIVATE_FOLDERS.iter().map(PathBuf::from).chain(key).chain(logins)
}

fn most_request_bytes(flags: &Flags) -> usize {
    usize::from(flags.max_recv_message_size.get()) << 20
}

fn tls(folder: &Path) -> Result<ServerTlsConfig, String> {
    let identity = Identity::from_pem(read(&folder.join("tls.crt"))?, read(&folder.join("tls.key"))?);
    let clients = Certificate::from_pem(read(&folder.join("ca.crt"))?);
    Ok(ServerTlsConfig::new().identity(identity).client_ca_root(clients).timeout(HANDSHAKE))
}

async fn serve(flags: &Flags, tls: Option<ServerTlsConfig>, function: Arc<Function>) -> Result<(), String> {
    let mut server = Server::builder();
    let is_secure = tls.is_some();
    if let Some(tls) = tls {
        let refuse = |error| format!("cannot use tls.crt, tls.key and ca.crt: {}", with_causes(error));
        server = server.tls_config(tls).map_err(refuse)?;
    }
    let reflection =
        || tonic_reflection::server::Builder::configure().register_encoded_file_descriptor_set(DESCRIPTORS);
    let router = server
        .add_service(Runner::<false>::new(&function, most_request_bytes(flags)))
        .add_service(Runner::<true>::new(&function, most_request_bytes(flags)))
        .add_service(reflection().build_v1().map_err(with_causes)?)
        .add_service(reflection().build_v1alpha().map_err(with_causes)?);

    let mut terminate = signal(SignalKind::terminate()).map_err(with_causes)?;
    let mut interrupt = signal(SignalKind::interrupt()).map_err(with_causes)?;
    let listener = Listener::bind(flags.network, &flags.address).await?;
    let metrics = serve_metrics(flags, &function.metrics).await?;
    tracing::info!(address = listener.address(), metrics, mtls = is_secure, "serving");

    let (stop, stopped) = tokio::sync::oneshot::channel::<()>();
    let stopped = async move { drop(stopped.await) };
    let signalled = async move {
        tokio::select! { _ = terminate.recv() => {}, _ = interrupt.recv() => {} }
        tracing::info!("stopping");
        drop(stop);
        tokio::time::sleep(GRACE).await;
    };
    tokio::select! {
        served = listener.serve(router, stopped) => served.map_err(with_causes),
        () = signalled => Ok(()),
    }
}

/// Starts serving metrics, and returns the address. A default address that is taken is only a warning, as it may be a
/// second function on a developer's machine.
async fn serve_metrics(flags: &Flags, metrics: &Arc<Metrics>) -> Result<Option<String>, String> {
    let address = flags.metrics_addr.as_deref().unwrap_or(METRICS_ADDRESS);
    if ["", "0"].contains(&address) {
        return Ok(None);
    }
    match listen::tcp(Network::Tcp, address).await {
        Ok(listener) => {
            let bound = listener.local_addr().ok().map(|address| address.to_string());
            tokio::spawn(Arc::clone(metrics).serve(listener));
            Ok(bound)
        }
        Err(error) if flags.metrics_addr.is_none() => {
            tracing::warn!(error, "serving no metrics; choose another address with --metrics-addr");
            Ok(None)
        }
        Err(error) => Err(error),
    }
}

fn read(path: &Path) -> Result<Vec<u8>, String> {
    ken_project::read_file(path).map_err(|error| error.message)
}

fn with_causes(error: impl Error) -> String {
    let causes = std::iter::successors(error.source(), |cause| (*cause).source());
    causes.fold(error.to_string(), |text, cause| format!("{text}: {cause}"))
}
