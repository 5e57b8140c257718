//! A function that runs elsewhere, reached over gRPC without TLS.

use std::cell::{OnceCell, RefCell};
use std::error::Error;
use std::fmt;
use std::str::FromStr;
use std::time::Duration;

use ken::Diagnostic;
use ken_function::proto::{RUN_FUNCTION_V1, RUN_FUNCTION_V1BETA1, RunFunctionRequest, RunFunctionResponse};
use tokio::runtime::Runtime;
use tonic::client::Grpc;
use tonic::codegen::http::uri::{Authority, PathAndQuery};
use tonic::transport::{Channel, Endpoint};
use tonic::{Code, Status};

use crate::codes::NO_FUNCTION;
use crate::read::composition::Step;
use ken_object::json::path;

const LARGEST_RESPONSE: usize = 64 << 20;

/// `HOST:PORT`. It may start with gRPC's `dns:///`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Address(Authority);

impl FromStr for Address {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Address, Self::Err> {
        let authority = Authority::from_str(text.strip_prefix("dns:///").unwrap_or(text)).ok();
        let is_whole = |authority: &Authority| {
            authority.port().is_some() && !authority.host().is_empty() && !authority.as_str().contains('@')
        };
        authority.filter(is_whole).map(Address).ok_or("an address is HOST:PORT, as in 127.0.0.1:9443")
    }
}

impl fmt::Display for Address {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(formatter)
    }
}

/// A client for one function. It connects on its first call.
pub struct Remote {
    address: Address,
    timeout: Duration,
    connection: OnceCell<Result<(Channel, Runtime), String>>,
    /// The first timeout. Later calls fail at once, so that each of many XRs need not wait for it again.
    silence: RefCell<Option<String>>,
}

impl Remote {
    pub fn new(address: Address, timeout: Duration) -> Remote {
        Remote { address, timeout, connection: OnceCell::new(), silence: RefCell::default() }
    }

    /// Calls `RunFunction`, in version `v1` or else `v1beta1`.
    pub fn call(
        &self,
        step: Step,
        request: &RunFunctionRequest,
    ) -> Result<RunFunctionResponse, Box<Diagnostic>> {
        let failed = |what: &str, why: &str, hint: &str| {
            let message = format!("the function `{}` at {} {what}: {why}", step.function(), self.address);
            Box::new(
                Diagnostic::error(NO_FUNCTION, message)
                    .at(step.place_of(&path(["functionRef", "name"])), "")
                    .hint(hint),
            )
        };
        let connection = self.connection.get_or_init(|| self.connect().map_err(|error| root_cause(&*error)));
        let (channel, runtime) = connection
            .as_ref()
            .map_err(|why| failed("cannot be reached", why, "start it first, with --insecure"))?;
        let is_late = |why: &str| failed("does not answer", why, "if it is only slow, raise --timeout");
        if let Some(why) = &*self.silence.borrow() {
            return Err(is_late(why));
        }
        let either_version = async {
            match run_function(channel, RUN_FUNCTION_V1, request).await {
                Err(status) if status.code() == Code::Unimplemented => {
                    run_function(channel, RUN_FUNCTION_V1BETA1, request).await
                }
                answer => answer,
            }
        };
        match runtime.block_on(async { tokio::time::timeout(self.timeout, either_version).await }) {
            Ok(Ok(response)) => Ok(response),
            Ok(Err(status)) if status.source().is_some() || status.code() == Code::Unimplemented => {
                let why = status.source().map_or_else(|| "it has no RunFunction".to_owned(), root_cause);
                Err(failed(
                    "gives no answer",
                    &why,
                    "ken speaks gRPC without TLS: start the function with --insecure",
                ))
            }
            Ok(Err(status)) => {
                Err(failed("fails", &format!("{:?}: {}", status.code(), status.message()), "see its log"))
            }
            Err(_) => {
                Err(is_late(self.silence.borrow_mut().insert(format!("{:?} have passed", self.timeout))))
            }
        }
    }

    fn connect(&self) -> Result<(Channel, Runtime), Box<dyn Error>> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let endpoint = Endpoint::from_shared(format!("http://{}", self.address))?;
        let channel =
            runtime.block_on(async { tokio::time::timeout(self.timeout, endpoint.connect()).await })??;
        Ok((channel, runtime))
    }
}

async fn run_function(
    channel: &Channel,
    method: &'static str,
    request: &RunFunctionRequest,
) -> Result<RunFunctionResponse, Status> {
    let mut client = Grpc::new(channel.clone()).max_decoding_message_size(LARGEST_RESPONSE);
    client.ready().await.map_err(|error| Status::from_error(error.into()))?;
    let request = tonic::Request::new(request.clone());
    let codec = tonic_prost::ProstCodec::default();
    Ok(client.unary(request, PathAndQuery::from_static(method), codec).await?.into_inner())
}

fn root_cause(mut error: &(dyn Error + 'static)) -> String {
    while let Some(cause) = error.source() {
        error = cause;
    }
    error.downcast_ref().map_or_else(|| error.to_string(), ken_project::reason)
}
