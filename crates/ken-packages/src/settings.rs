//! What a [`Fetcher`](crate::Fetcher) may do, and with whose credentials.

use std::env;
use std::path::PathBuf;
use std::time::Duration;

use ken_project::Reach;
use ken_project::packages::DefaultRegistry;

use crate::Credential;

/// The bounds on one download or archive.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    /// The bytes that it may take, both as it travels and when unpacked.
    pub bytes: u64,
    /// The files and folders that it may hold.
    pub files: usize,
}

impl Default for Limits {
    fn default() -> Limits {
        Limits { bytes: 100 << 20, files: 50_000 }
    }
}

/// Which hosts are spoken to without TLS.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PlainHttp {
    /// None. An `http://` or `git://` address is refused.
    Never,
    /// Registries on loopback, and addresses that say `http://` or `git://`.
    Loopback,
    /// Also any other registry that turns out to speak no TLS.
    Allowed,
    /// Every registry.
    Always,
}

/// The limits, credentials and store of a fetcher.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Settings {
    /// Where downloaded packages are kept.
    pub store: PathBuf,
    pub credentials: Vec<Credential>,
    pub plain_http: PlainHttp,
    /// Accepts any server's certificate.
    pub skip_tls_verify: bool,
    /// Where a dependency that is only a version comes from.
    pub default_registry: DefaultRegistry,
    /// The hosts that may be contacted, as `host`, `host:port` or `*.domain`. Empty allows all. Token services
    /// and the targets of redirects count too.
    pub allowed_hosts: Vec<String>,
    pub limits: Limits,
    /// The longest that one call of the fetcher may take, with all its downloads.
    pub timeout: Duration,
    /// The longest that ken waits when a busy server asks for that. A server that asks for more counts as down.
    pub longest_wait: Duration,
    /// Verifies each package that is taken from the store, and downloads a damaged one again.
    pub verifies_store: bool,
    /// Asks whether a branch, or a tag that is no version number, has moved, unless a lock pins it.
    pub refresh: bool,
    /// Makes no request.
    pub offline: bool,
    /// How far the paths in a kcl.mod may reach.
    pub reach: Reach,
    /// `None` when ken acts for the user of this machine, who may use its credentials and its disk.
    pub(crate) tenant: Option<String>,
}

impl Settings {
    /// A service's [`longest_wait`](Settings::longest_wait). It is short, since its callers try again by themselves.
    pub const SERVICE_WAIT: Duration = Duration::from_secs(2);

    /// For a service that fetches on behalf of others. It uses no credentials, keys or git settings of this
    /// machine. Each tenant, with each set of credentials, has a part of `store` to itself.
    pub fn for_tenant(store: impl Into<PathBuf>, tenant: &str) -> Settings {
        Settings {
            store: store.into(),
            credentials: Vec::new(),
            plain_http: PlainHttp::Never,
            skip_tls_verify: false,
            default_registry: DefaultRegistry::default(),
            allowed_hosts: Vec::new(),
            limits: Limits::default(),
            timeout: Duration::from_secs(120),
            longest_wait: Settings::SERVICE_WAIT,
            verifies_store: true,
            refresh: true,
            offline: false,
            reach: Reach::default(),
            tenant: Some(tenant.to_owned()),
        }
    }

    /// For the user of this machine: KCL's store and variables, Docker's credentials and git's own settings.
    pub fn from_environment() -> Settings {
        let switch = |name: &str| {
            let value = env::var(name).ok().filter(|value| !value.is_empty())?.to_ascii_lowercase();
            Some(!["0", "false", "no", "off"].contains(&value.as_str()))
        };
        Settings {
            plain_http: match switch("OCI_REG_PLAIN_HTTP") {
                Some(true) => PlainHttp::Always,
                Some(false) => PlainHttp::Never,
                None => PlainHttp::Loopback,
            },
            default_registry: DefaultRegistry::from_environment(),
            limits: Limits { bytes: 1 << 30, files: 200_000 },
            timeout: Duration::from_secs(3600),
            longest_wait: Duration::from_secs(30),
            verifies_store: false,
            refresh: false,
            offline: switch("KEN_OFFLINE") == Some(true),
            tenant: None,
            ..Settings::for_tenant(ken_project::stores().into_iter().next().unwrap_or_default(), "")
        }
    }
}
