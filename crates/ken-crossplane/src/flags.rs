//! The command line. Crossplane passes settings by the environment, so each flag has a variable too.

use std::num::NonZeroU16;
use std::path::PathBuf;
use std::time::Duration;

use clap::builder::{BoolishValueParser, PossibleValuesParser, TypedValueParser};
use clap::error::ErrorKind;
use clap::{CommandFactory, Parser, ValueEnum};
use ken::{KubeVersion, Limits};
use ken_function::Validation;
use ken_host::{Budgets, amount};

/// A Crossplane composition function that runs KCL, in place of function-kcl
#[derive(Parser)]
#[command(name = "ken-crossplane", version, args_override_self = true)]
pub struct Flags {
    /// Log every request
    #[arg(short, long, env = "KEN_DEBUG", num_args = 0..=1, require_equals = true, default_value = "false",
        default_missing_value = "true", value_parser = BoolishValueParser::new(), hide_possible_values = true)]
    pub debug: bool,
    /// Serve without TLS, even if there are certificates
    #[arg(long, num_args = 0..=1, require_equals = true, default_value = "false",
        default_missing_value = "true", value_parser = BoolishValueParser::new(), hide_possible_values = true)]
    pub insecure: bool,
    /// The folder with tls.crt and tls.key, and the ca.crt that clients' certificates must come from
    #[arg(long, env = "TLS_SERVER_CERTS_DIR", value_name = "FOLDER", alias = "tls-server-certs-dir")]
    pub tls_certs_dir: Option<PathBuf>,
    /// Where to serve gRPC: HOST:PORT, :PORT for every interface, or the path of a Unix socket
    #[arg(long, default_value = ":9443")]
    pub address: String,
    /// The kind of address
    #[arg(long, value_enum, default_value_t = Network::Tcp)]
    pub network: Network,
    /// Where to serve Prometheus metrics, or "" for nowhere [default: :8080]
    #[arg(long, env = "KEN_METRICS_ADDR", value_name = "ADDRESS")]
    pub metrics_addr: Option<String>,
    /// The largest request
    #[arg(long, env = "KEN_MAX_RECV_MESSAGE_SIZE", value_name = "MIB", default_value = "4")]
    pub max_recv_message_size: NonZeroU16,

    /// A file of kcl.mod dependency lines that every step gets
    #[arg(long, env = "KEN_DEPENDENCIES", value_name = "FILE", help_heading = "Programs")]
    pub dependencies: Option<PathBuf>,
    /// The source of a step that names none
    #[arg(
        long,
        env = "FUNCTION_KCL_DEFAULT_SOURCE",
        value_name = "SOURCE",
        hide_env_values = true,
        default_value = "",
        hide_default_value = true,
        help_heading = "Programs"
    )]
    pub default_source: String,
    /// How long to trust that a tag or branch has not moved
    #[arg(long, env = "KEN_RECHECK_AFTER", value_name = "SECONDS", default_value = "0", value_parser = seconds,
        help_heading = "Programs")]
    pub recheck_after: Duration,
    /// The memory for compiled programs, in each worker
    #[arg(long, env = "KEN_CACHE_SIZE", value_name = "BYTES", default_value = "16Mi", value_parser = amount::<usize>,
        help_heading = "Programs")]
    pub cache_size: usize,

    /// What a composed resource with an unknown field or a wrong type leads to
    #[arg(long, env = "KEN_VALIDATION", value_parser = validations(), default_value = "fatal", help_heading = "Validation")]
    pub validation: Validation,
    /// A file or folder with CRDs or XRDs. Can be repeated
    #[arg(long = "crd", env = "KEN_CRD", value_name = "PATH", help_heading = "Validation")]
    pub crds: Vec<PathBuf>,
    /// Invariants or admission policies that every composed resource must meet. Can be repeated
    #[arg(long = "policy", env = "KEN_POLICY", value_name = "PATH", help_heading = "Validation")]
    pub policies: Vec<PathBuf>,
    /// Ask Crossplane 2.2 or later for the schema of each composed kind
    #[arg(long, env = "KEN_REQUEST_SCHEMAS", value_parser = BoolishValueParser::new(), help_heading = "Validation")]
    pub request_schemas: bool,
    /// The Kubernetes release whose built-in kinds to use
    #[arg(
        long,
        env = "KEN_KUBE_VERSION",
        value_name = "VERSION",
        default_value_t,
        help_heading = "Validation"
    )]
    pub kube_version: KubeVersion,

    /// The workers that are kept running [default: one for each core, from 2 to 4]
    #[arg(long, env = "KEN_WORKERS", value_name = "COUNT", help_heading = "Budgets")]
    pub workers: Option<NonZeroU16>,
    /// The longest that one evaluation may take
    #[arg(long, env = "KEN_TIMEOUT", value_name = "SECONDS", default_value = "30", value_parser = seconds,
        help_heading = "Budgets")]
    pub timeout: Duration,
    /// The most units of work that a program may do
    #[arg(long, env = "KEN_MAX_STEPS", value_name = "COUNT", value_parser = amount::<u64>, help_heading = "Budgets")]
    max_steps: Option<u64>,
    /// The most memory that a program's values may hold
    #[arg(long, env = "KEN_MAX_MEMORY", value_name = "BYTES", default_value = "128Mi", value_parser = amount::<usize>,
        help_heading = "Budgets")]
    max_memory: usize,
    /// The most calls and instances that may be under way at one time
    #[arg(long, env = "KEN_MAX_DEPTH", value_name = "COUNT", value_parser = amount::<usize>, help_heading = "Budgets")]
    max_depth: Option<usize>,
    /// The largest response
    #[arg(long, env = "KEN_MAX_OUTPUT", value_name = "BYTES", default_value = "32Mi", value_parser = amount::<usize>,
        help_heading = "Budgets")]
    max_output: usize,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Network {
    Tcp,
    Tcp4,
    Tcp6,
    Unix,
}

fn validations() -> impl TypedValueParser<Value = Validation> {
    PossibleValuesParser::new(["fatal", "warn", "off"]).map(|name| match name.as_str() {
        "warn" => Validation::Warn,
        "off" => Validation::Off,
        _ => Validation::Fatal,
    })
}

impl Flags {
    /// Checks the flags against each other, and ends the process on wrong usage.
    pub fn checked(self) -> Flags {
        if !self.insecure && self.tls_certs_dir.is_none() {
            let message =
                "there are no certificates: give --tls-certs-dir, or --insecure to serve without TLS";
            Flags::command().error(ErrorKind::MissingRequiredArgument, message).exit();
        }
        if self.timeout.is_zero() {
            Flags::command().error(ErrorKind::InvalidValue, "--timeout must be more than 0").exit();
        }
        self
    }

    /// The budgets of one evaluation.
    pub fn limits(&self) -> Limits {
        let budgets = Budgets {
            steps: self.max_steps,
            memory: Some(self.max_memory),
            depth: self.max_depth,
            output: Some(self.max_output),
        };
        budgets.limits()
    }
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let number = text.strip_suffix('s').unwrap_or(text).parse().ok();
    let duration = number.and_then(|number| Duration::try_from_secs_f64(number).ok());
    duration
        .filter(|duration| duration.as_secs() <= u32::MAX.into())
        .ok_or("write a number of seconds, such as 30 or 0.5")
}
