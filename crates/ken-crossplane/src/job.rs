//! What passes between the server and a worker, and the worker's side of it. All of this runs confined.

use ken::policy::{Enforcer, Policy};
use ken::{Compiled, Diagnostic, Limits, Options, SourceMap, Validator};
use ken_function::proto::{self, RunFunctionRequest, RunFunctionResponse, Severity};
use ken_function::{Called, Failure, Function, Input, Redactor, Schemas, Stage, Validation};
use prost::Message;
use prost::bytes::Bytes;
use serde::{Deserialize, Serialize};

/// Of what a program prints in one call, this much is logged.
const MOST_PRINTED: usize = 64 << 10;

/// The settings that each worker is sent once.
#[derive(Serialize, Deserialize)]
pub struct Setup {
    pub kube_version: String,
    /// CRDs, as JSON.
    pub definitions: Vec<String>,
    pub validation: Validation,
    pub requests_schemas: bool,
    pub policies: Vec<Policy>,
    pub limits: Limits,
}

/// One call, as it is sent to a worker.
#[derive(Clone, Message)]
pub struct Job {
    /// The request, without credentials.
    #[prost(message, required, tag = "1")]
    request: RunFunctionRequest,
    /// The program's [`Options`], in postcard.
    #[prost(bytes = "vec", tag = "2")]
    options: Vec<u8>,
    /// The warnings from opening the program.
    #[prost(message, optional, tag = "3")]
    warnings: Option<proto::Result>,
}

/// A worker's answer. Its message and its printed text hold no secret.
#[derive(Clone, Message)]
pub struct Reply {
    /// An encoded `RunFunctionResponse`.
    #[prost(bytes = "bytes", tag = "1")]
    pub response: Bytes,
    /// The message of its fatal result.
    #[prost(string, optional, tag = "2")]
    pub fatal: Option<String>,
    #[prost(string, tag = "3")]
    pub printed: String,
}

impl Job {
    /// If `options` cannot be encoded, the worker rejects the job.
    pub fn new(request: RunFunctionRequest, options: &Options, warnings: Option<proto::Result>) -> Job {
        Job { request, options: postcard::to_extend(options, Vec::new()).unwrap_or_default(), warnings }
    }
}

impl From<RunFunctionResponse> for Reply {
    fn from(response: RunFunctionResponse) -> Reply {
        let fatal = response.results.iter().find(|result| result.severity() == Severity::Fatal);
        let fatal = fatal.map(|result| result.message.clone());
        Reply { response: response.encode_to_vec().into(), fatal, printed: String::new() }
    }
}

type CompileResult<'a, 'b> = Result<&'a Compiled, &'b [Diagnostic]>;

/// Makes the worker's handler of jobs. An empty reply means that the setup or the job could not be read.
pub fn handler(setup: &[u8]) -> impl FnMut(CompileResult<'_, '_>, &SourceMap, &[u8]) -> Vec<u8> + use<> {
    let evaluator = Evaluator::new(setup);
    move |program, sources, payload| match (&evaluator, Job::decode(Bytes::copy_from_slice(payload))) {
        (Some(evaluator), Ok(job)) => match postcard::from_bytes(&job.options) {
            Ok(options) => evaluator.reply(program, sources, &job, options).encode_to_vec(),
            Err(_) => Vec::new(),
        },
        _ => Vec::new(),
    }
}

struct Evaluator {
    function: Function,
    limits: Limits,
}

impl Evaluator {
    fn new(setup: &[u8]) -> Option<Evaluator> {
        let Setup { kube_version, definitions, validation, requests_schemas, policies, limits } =
            postcard::from_bytes(setup).ok()?;
        let mut schemas = Schemas::new(kube_version.parse().ok()?);
        for definition in &definitions {
            schemas.add(&serde_json::from_str(definition).ok()?);
        }
        let policies = match policies[..] {
            [] => None,
            _ => Some(Enforcer::load(&policies, &Validator::default(), &SourceMap::new()).ok()?),
        };
        Some(Evaluator { function: Function { schemas, validation, requests_schemas, policies }, limits })
    }

    fn reply(
        &self,
        program: CompileResult<'_, '_>,
        sources: &SourceMap,
        job: &Job,
        mut options: Options,
    ) -> Reply {
        options.limits = self.limits;
        let failed = |failure| Called { response: Err(failure), printed: String::new() };
        let Called { response, mut printed } = match (program, Input::read(&job.request, "")) {
            (Err(errors), _) => failed(Failure { stage: Stage::Evaluation, diagnostics: errors.to_vec() }),
            (_, Err(failure)) => failed(failure),
            (Ok(compiled), Ok(input)) => self.function.call(&job.request, &input, compiled, options),
        };
        let response = response.and_then(|mut response| {
            response.results.extend(job.warnings.clone());
            self.within_budget(response)
        });
        let mut reply =
            Reply::from(response.unwrap_or_else(|failure| failure.response(&job.request, sources)));
        if !printed.is_empty() {
            // Mask before the final cut, or the start of a secret could be left. No secret is longer than its request.
            printed.truncate(printed.floor_char_boundary(MOST_PRINTED + 2 * job.encoded_len()));
            reply.printed = Redactor::of(&job.request).text(&printed);
            reply.printed.truncate(reply.printed.floor_char_boundary(MOST_PRINTED));
        }
        reply
    }

    fn within_budget(&self, response: RunFunctionResponse) -> Result<RunFunctionResponse, Failure> {
        if response.encoded_len() <= self.limits.output {
            return Ok(response);
        }
        let message = format!("the response went past its budget of {} bytes", self.limits.output);
        let error = Diagnostic::error(ken_eval::codes::BUDGET_EXCEEDED, message)
            .hint("if it really needs more, raise the limit with --max-output");
        Err(Failure::new(Stage::Evaluation, error))
    }
}
