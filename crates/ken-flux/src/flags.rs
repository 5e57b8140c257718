//! The command line. Where one of Flux's controllers has a flag for a thing, this has the same.

use std::path::PathBuf;
use std::time::Duration;

use clap::builder::BoolishValueParser;
use clap::{Arg, ArgAction, CommandFactory, FromArgMatches, Parser, value_parser};
use ken_host::amount;
use reqwest::Url;

use crate::api::{Kind, parse_duration};

/// Reconciles KCLRun objects: renders KCL from Flux's sources in a sandbox, and applies it
#[derive(Parser)]
#[command(name = "ken-flux", version, args_override_self = true, args_conflicts_with_subcommands = true)]
pub struct Flags {
    #[command(subcommand)]
    pub command: Option<Command>,

    /// The kind that this process serves
    #[arg(long, default_value = "KCLRun", ignore_case = true)]
    pub kind: Kind,
    /// The cluster [default: KUBECONFIG, the pod's service account, ~/.kube/config]
    #[arg(long, value_name = "FILE")]
    pub kubeconfig: Option<PathBuf>,
    /// How many runs are reconciled at a time
    #[arg(long, value_name = "COUNT", default_value_t = 4, value_parser = value_parser!(u16).range(1..))]
    pub concurrent: u16,
    /// The share of its inventory that a revision may delete without approval
    #[arg(long, value_name = "PERCENT", default_value_t = 50, value_parser = value_parser!(u8).range(..=100))]
    pub max_prune_percentage: u8,
    /// Undo the changes of field managers whose names begin so, as those of kubectl are
    #[arg(long, value_name = "NAME", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    pub override_manager: Vec<String>,
    /// If false, watch only the namespace in RUNTIME_NAMESPACE
    #[arg(long, default_value = "true")]
    pub watch_all_namespaces: bool,
    /// Reconcile only the runs with these labels, as in `sharding.fluxcd.io/key=shard1`
    #[arg(long, value_name = "SELECTOR")]
    pub watch_label_selector: Option<String>,
    /// Watch only the ConfigMaps and Secrets with these labels
    #[arg(long, value_name = "SELECTOR")]
    pub watch_configs_label_selector: Option<String>,

    /// The service account of a run that names none
    #[arg(long, value_name = "NAME", help_heading = "Tenants")]
    pub default_service_account: Option<String>,
    /// Refuse sources and dependencies in other namespaces
    #[arg(long, help_heading = "Tenants")]
    pub no_cross_namespace_refs: bool,
    /// Invariants or admission policies that the objects of every run must meet. Can be repeated
    #[arg(long = "policy", value_name = "PATH", help_heading = "Tenants")]
    pub policies: Vec<PathBuf>,
    /// The URLs of the Prometheus servers that roll-outs may query [default: none]
    #[arg(long, value_name = "URLS", value_delimiter = ',', value_parser = http_url, help_heading = "Tenants")]
    pub allowed_metric_addresses: Vec<Url>,
    /// Let a run's kubeconfig execute a command, with the controller's rights
    #[arg(long, help_heading = "Tenants")]
    pub insecure_kubeconfig_exec: bool,
    /// Let a run's kubeconfig turn off TLS verification
    #[arg(long, help_heading = "Tenants")]
    pub insecure_kubeconfig_tls: bool,

    /// The hosts that dependencies may come from, as `host`, `host:port` or `*.domain` [default: all]
    #[arg(long, value_name = "HOSTS", value_delimiter = ',', help_heading = "Packages")]
    pub allowed_package_hosts: Vec<String>,
    /// A Docker config.json with credentials, which every run may use. It is read anew for each render
    #[arg(long, value_name = "FILE", help_heading = "Packages")]
    pub registry_config: Option<PathBuf>,
    /// Allow dependencies from hosts without TLS
    #[arg(long, help_heading = "Packages")]
    pub insecure_allow_http: bool,
    /// Download no dependencies: all must be in the artifact
    #[arg(long, help_heading = "Packages")]
    pub offline: bool,
    /// Refuse a program whose kcl.mod.lock does not pin all its dependencies
    #[arg(long, help_heading = "Packages")]
    pub locked: bool,

    /// The most bytes of an artifact or a package, packed or unpacked
    #[arg(long, value_name = "BYTES", default_value = "100Mi", value_parser = amount::<u64>)]
    #[arg(help_heading = "Budgets")]
    pub max_artifact_size: u64,
    /// The most units of work in a render
    #[arg(long, value_name = "COUNT", default_value = "200M", value_parser = amount::<u64>)]
    #[arg(help_heading = "Budgets")]
    pub max_steps: u64,
    /// The most memory that a program's values may hold
    #[arg(long, value_name = "BYTES", default_value = "128Mi", value_parser = amount::<usize>)]
    #[arg(help_heading = "Budgets")]
    pub max_memory: usize,
    /// The most output of a render
    #[arg(long, value_name = "BYTES", default_value = "16Mi", value_parser = amount::<usize>)]
    #[arg(help_heading = "Budgets")]
    pub max_output: usize,
    /// The longest render, whatever a run's timeout
    #[arg(long, value_name = "TIME", default_value = "1m", value_parser = period, help_heading = "Budgets")]
    pub max_render_time: Duration,

    /// How often a download of an artifact is tried again
    #[arg(long, value_name = "COUNT", default_value_t = 9, help_heading = "Retries")]
    pub http_retry: u32,
    /// How long to wait for a dependency, an artifact or a CRD before looking again
    #[arg(long, value_name = "TIME", default_value = "30s", value_parser = period, help_heading = "Retries")]
    pub requeue_dependency: Duration,
    /// The first wait after a failure that may pass
    #[arg(long, value_name = "TIME", default_value = "750ms", value_parser = period)]
    #[arg(help_heading = "Retries")]
    pub min_retry_delay: Duration,
    /// The longest such wait
    #[arg(long, value_name = "TIME", default_value = "15m", value_parser = period, help_heading = "Retries")]
    pub max_retry_delay: Duration,
    /// How far each interval may be off, to spread the load
    #[arg(long, value_name = "PERCENT", default_value_t = 5, value_parser = value_parser!(u8).range(..100))]
    #[arg(help_heading = "Retries")]
    pub interval_jitter_percentage: u8,

    /// Reconcile only while holding the Lease
    #[arg(long, help_heading = "Leader election")]
    pub enable_leader_election: bool,
    /// How long others wait for a leader that has gone silent
    #[arg(long, value_name = "TIME", default_value = "35s", value_parser = period)]
    #[arg(help_heading = "Leader election")]
    pub leader_election_lease_duration: Duration,
    /// How long a leader that cannot renew goes on
    #[arg(long, value_name = "TIME", default_value = "30s", value_parser = period)]
    #[arg(help_heading = "Leader election")]
    pub leader_election_renew_deadline: Duration,
    /// The time between attempts to claim or renew
    #[arg(long, value_name = "TIME", default_value = "5s", value_parser = period)]
    #[arg(help_heading = "Leader election")]
    pub leader_election_retry_period: Duration,
    /// Give up the Lease when stopping
    #[arg(long, default_value = "true", help_heading = "Leader election")]
    pub leader_election_release_on_cancel: bool,
    /// Where flux-kcl-controller may have its Lease, besides RUNTIME_NAMESPACE. While it holds one, nothing is written
    #[arg(long, value_name = "NAMES", value_delimiter = ',', default_value = "source-system,flux-system")]
    #[arg(help_heading = "Leader election")]
    pub incumbent_namespaces: Vec<String>,
    /// How long reconciles may go on after SIGTERM
    #[arg(long, value_name = "TIME", default_value = "10m", value_parser = period)]
    #[arg(help_heading = "Leader election")]
    pub graceful_shutdown_timeout: Duration,

    /// The folder for the artifacts of KCLArtifacts [default: one in TMPDIR, which goes with the process]
    #[arg(long, value_name = "FOLDER", help_heading = "Artifacts")]
    pub storage_path: Option<PathBuf>,
    /// Where to serve them
    #[arg(long, value_name = "ADDRESS", default_value = ":9090", help_heading = "Artifacts")]
    pub storage_addr: String,
    /// The host and port at which others reach that address [default: the address itself, or this host's name]
    #[arg(long, value_name = "HOST", help_heading = "Artifacts")]
    pub storage_adv_addr: Option<String>,
    /// How long an artifact is kept after another has replaced it
    #[arg(long, value_name = "TIME", default_value = "1m", value_parser = period, help_heading = "Artifacts")]
    pub artifact_retention_ttl: Duration,
    /// The most artifacts that one KCLArtifact keeps
    #[arg(long, value_name = "COUNT", default_value_t = 2, value_parser = value_parser!(u16).range(1..))]
    #[arg(help_heading = "Artifacts")]
    pub artifact_retention_records: u16,

    /// Where to serve /metrics, or 0 for nowhere
    #[arg(long, value_name = "ADDRESS", default_value = ":8083", help_heading = "Reporting")]
    pub metrics_addr: String,
    /// Where to serve /healthz and /readyz, or 0 for nowhere
    #[arg(long, value_name = "ADDRESS", default_value = ":9440", help_heading = "Reporting")]
    pub health_addr: String,
    /// The URL of notification-controller
    #[arg(long, value_name = "URL", default_value = "", hide_default_value = true, value_parser = address)]
    #[arg(help_heading = "Reporting")]
    pub events_addr: std::option::Option<Url>,
    /// The least that is logged
    #[arg(long, value_name = "LEVEL", default_value = "info", value_parser = ["trace", "debug", "info", "error"])]
    #[arg(help_heading = "Reporting")]
    pub log_level: String,
    /// The format of the log
    #[arg(long, value_name = "FORMAT", default_value = "json", value_parser = ["json", "console"])]
    #[arg(help_heading = "Reporting")]
    pub log_encoding: String,

    /// Taken and not used, like Flux where the API server has its own flow control.
    #[arg(long = "kube-api-qps", hide = true)]
    _qps: Option<f32>,
    #[arg(long = "kube-api-burst", hide = true)]
    _burst: Option<u32>,
}

#[derive(clap::Subcommand)]
pub enum Command {
    /// Prints the CustomResourceDefinition of a kind
    Crd {
        #[arg(default_value = "KCLRun", ignore_case = true)]
        kind: Kind,
    },
}

impl Flags {
    /// Parses the command line. Ends the process with status 2 if the usage is wrong.
    pub fn read() -> Flags {
        let mut command = Flags::command().mut_args(as_in_go);
        let mut flags =
            Flags::from_arg_matches(&command.get_matches_mut()).unwrap_or_else(|error| error.exit());
        if flags.leader_election_retry_period >= flags.leader_election_renew_deadline
            || flags.leader_election_renew_deadline >= flags.leader_election_lease_duration
        {
            let message = "leader election needs retry period < renew deadline < lease duration";
            command.error(clap::error::ErrorKind::ValueValidation, message).exit();
        }
        for selector in [&mut flags.watch_label_selector, &mut flags.watch_configs_label_selector] {
            selector.take_if(|selector| selector.is_empty());
        }
        flags
    }
}

/// Lets a switch be written `--name`, `--name=true` or `--name=false`.
fn as_in_go(argument: Arg) -> Arg {
    if !matches!(argument.get_action(), ArgAction::SetTrue) {
        return argument;
    }
    let is_on = !argument.get_default_values().is_empty();
    let switch =
        argument.action(ArgAction::Set).num_args(0..=1).require_equals(true).default_missing_value("true");
    let switch = switch.value_parser(BoolishValueParser::new()).value_name("BOOL").hide_possible_values(true);
    switch.default_value(if is_on { "true" } else { "false" }).hide_default_value(!is_on)
}

fn period(text: &str) -> Result<Duration, String> {
    let is_usable = |duration: &Duration| !duration.is_zero() && duration.as_secs() <= u32::MAX.into();
    Some(parse_duration(text)?)
        .filter(is_usable)
        .ok_or_else(|| "it must be above zero, and below a century".to_owned())
}

fn address(text: &str) -> Result<Option<Url>, String> {
    if text.is_empty() { Ok(None) } else { http_url(text).map(Some) }
}

fn http_url(text: &str) -> Result<Url, String> {
    let url = Url::parse(text).ok().filter(|url| ["http", "https"].contains(&url.scheme()));
    url.ok_or_else(|| "expected a URL that begins with http:// or https://".to_owned())
}
