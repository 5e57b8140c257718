//! What passes between the server and a worker, and the worker's side of it. All of this runs confined.

use ken::{Compiled, Diagnostic, Limits, Options, SourceMap};
use ken_function::proto::{RunFunctionRequest, RunFunctionResponse, Severity};
use ken_function::{Answer, Failure, Input, Redactor, Schemas, Stage};
use prost::Message;
use prost::bytes::Bytes;

use crate::flags::Validation;

/// Of what a program prints in one call, this much is logged.
const MOST_PRINTED: usize = 64 << 10;

/// Sent to each worker once.
#[derive(Clone, Message)]
pub struct Setup {
    #[prost(string, tag = "1")]
    pub kube_version: String,
    /// CRDs, as JSON.
    #[prost(string, repeated, tag = "2")]
    pub definitions: Vec<String>,
    #[prost(enumeration = "Validation", tag = "3")]
    pub validation: i32,
    #[prost(bool, tag = "4")]
    pub requests_schemas: bool,
    /// Steps, memory, depth and output.
    #[prost(uint64, repeated, tag = "5")]
    pub limits: Vec<u64>,
}

#[derive(Clone, Message)]
pub struct Job {
    /// Without credentials.
    #[prost(message, required, tag = "1")]
    request: RunFunctionRequest,
    /// The names and values of the arguments, in turn.
    #[prost(string, repeated, tag = "2")]
    arguments: Vec<String>,
    #[prost(string, repeated, tag = "3")]
    path_selectors: Vec<String>,
    /// In the order of [`switches`].
    #[prost(bool, repeated, tag = "4")]
    switches: Vec<bool>,
}

/// Its texts hold no secret.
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

fn switches(options: &mut Options) -> [&mut bool; 6] {
    let Options {
        disable_none,
        sort_keys,
        show_hidden,
        include_schema_type_path,
        strict_range_check,
        debug,
        ..
    } = options;
    [disable_none, sort_keys, show_hidden, include_schema_type_path, strict_range_check, debug]
}

impl Setup {
    pub fn pack_limits(limits: Limits) -> Vec<u64> {
        vec![limits.steps, limits.memory as u64, limits.depth as u64, limits.output as u64]
    }

    fn unpack_limits(&self) -> Limits {
        let mut limits = Limits::default();
        if let [steps, memory, depth, output] = self.limits[..] {
            limits.steps = steps;
            [limits.memory, limits.depth, limits.output] = [memory, depth, output].map(|it| it as usize);
        }
        limits
    }
}

impl Job {
    pub fn new(request: RunFunctionRequest, mut options: Options) -> Job {
        Job {
            request,
            switches: switches(&mut options).map(|switch| *switch).into(),
            arguments: options.arguments.into_iter().flat_map(<[String; 2]>::from).collect(),
            path_selectors: options.path_selectors,
        }
    }

    fn options(&self, limits: Limits) -> Options {
        let mut options = Options::default();
        switches(&mut options).into_iter().zip(&self.switches).for_each(|(switch, value)| *switch = *value);
        options.arguments = self.arguments.as_chunks().0.iter().map(|pair| pair.clone().into()).collect();
        options.path_selectors.clone_from(&self.path_selectors);
        options.limits = limits;
        options
    }
}

impl From<RunFunctionResponse> for Reply {
    fn from(response: RunFunctionResponse) -> Reply {
        let fatal = response.results.iter().find(|result| result.severity() == Severity::Fatal);
        let fatal = fatal.map(|result| result.message.clone());
        Reply { response: response.encode_to_vec().into(), fatal, printed: String::new() }
    }
}

type Program<'a, 'b> = Result<&'a Compiled, &'b [Diagnostic]>;

/// An empty reply says that the setup or the job could not be read.
pub fn handler(setup: &[u8]) -> impl FnMut(Program<'_, '_>, &SourceMap, &[u8]) -> Vec<u8> + use<> {
    let evaluator = Evaluator::new(setup);
    move |program, sources, payload| match (&evaluator, Job::decode(Bytes::copy_from_slice(payload))) {
        (Some(evaluator), Ok(job)) => evaluator.reply(program, sources, &job).encode_to_vec(),
        _ => Vec::new(),
    }
}

struct Evaluator {
    schemas: Schemas,
    validation: Validation,
    requests_schemas: bool,
    limits: Limits,
}

impl Evaluator {
    fn new(setup: &[u8]) -> Option<Evaluator> {
        let setup = Setup::decode(setup).ok()?;
        let mut schemas = Schemas::new(setup.kube_version.parse().ok()?);
        for definition in &setup.definitions {
            schemas.add(&serde_json::from_str(definition).ok()?);
        }
        let (validation, requests_schemas) = (setup.validation(), setup.requests_schemas);
        Some(Evaluator { schemas, validation, requests_schemas, limits: setup.unpack_limits() })
    }

    fn reply(&self, program: Program<'_, '_>, sources: &SourceMap, job: &Job) -> Reply {
        let mut printed = String::new();
        let response = self.run(program, sources, job, &mut printed);
        let mut reply =
            Reply::from(response.unwrap_or_else(|failure| failure.response(&job.request, sources)));
        if !printed.is_empty() {
            // Masked before it is cut, or the start of a secret could be left. No secret outgrows its request.
            printed.truncate(printed.floor_char_boundary(MOST_PRINTED + 2 * job.encoded_len()));
            reply.printed = Redactor::of(&job.request).text(&printed);
            reply.printed.truncate(reply.printed.floor_char_boundary(MOST_PRINTED));
        }
        reply
    }

    fn run(
        &self,
        program: Program<'_, '_>,
        sources: &SourceMap,
        job: &Job,
        printed: &mut String,
    ) -> Result<RunFunctionResponse, Failure> {
        let failed = |diagnostics| Failure { stage: Stage::Evaluation, diagnostics };
        let (request, compiled) = (&job.request, program.map_err(|errors| failed(errors.to_vec()))?);
        let input = Input::read(request, "")?;
        let options = input.options(request, job.options(self.limits))?;
        let evaluated = compiled.evaluate(&options, |_, outcome, _| ken_krm::items(outcome, &options));
        *printed = evaluated.printed;
        let items = evaluated.value.ok_or_else(|| failed(evaluated.diagnostics))?;
        let mut answer = ken_function::respond(request, &input, items, sources)?;
        self.validate(request, &mut answer, sources)?;
        if answer.response.encoded_len() > self.limits.output {
            let message = format!("the response went past its budget of {} bytes", self.limits.output);
            let error = Diagnostic::error(ken_eval::codes::BUDGET_EXCEEDED, message);
            return Err(failed(vec![
                error.hint("if it really needs more, raise the limit with --max-output"),
            ]));
        }
        Ok(answer.response)
    }

    fn validate(
        &self,
        request: &RunFunctionRequest,
        answer: &mut Answer,
        sources: &SourceMap,
    ) -> Result<(), Failure> {
        if self.validation == Validation::Off {
            return Ok(());
        }
        if self.requests_schemas && Schemas::request_from_cluster(request, answer) {
            // Crossplane calls again with the schemas, which know better than ken's.
            return Ok(());
        }
        let failure = Failure { stage: Stage::Validation, diagnostics: self.schemas.check(request, answer) };
        match self.validation {
            _ if failure.diagnostics.is_empty() => Ok(()),
            Validation::Warn => {
                answer.response.results.push(failure.result(Severity::Warning, request, sources));
                Ok(())
            }
            _ => Err(failure),
        }
    }
}
