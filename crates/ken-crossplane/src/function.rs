//! One call of `RunFunction`, on the server's side.

use std::sync::Arc;
use std::time::{Duration, Instant};

use ken::{Diagnostic, SourceMap};
use ken_function::proto::RunFunctionRequest;
use ken_function::{Failure, Input, Stage};
use ken_sandbox::{Call, Error, Worker};
use prost::Message;
use prost::bytes::Bytes;

use crate::cache::Programs;
use crate::job::{Job, Reply};
use crate::metrics::Metrics;
use crate::pool::Pool;

/// What the server needs to answer calls.
pub struct Function {
    pub default_source: String,
    pub programs: Programs,
    pub pool: Arc<Pool>,
    pub metrics: Arc<Metrics>,
    pub most_reply_bytes: usize,
}

impl Function {
    /// The encoded response. Whatever goes wrong is a fatal result in it.
    pub async fn run(&self, request: RunFunctionRequest) -> Bytes {
        let started = Instant::now();
        let tag = request.meta.as_ref().map_or("", |meta| meta.tag.as_str());
        let reply = self.reply(&request).await;
        if !reply.printed.is_empty() {
            tracing::info!(tag, text = reply.printed.trim_end(), "the program printed");
        }
        let seconds = started.elapsed().as_secs_f64();
        match &reply.fatal {
            Some(error) => tracing::info!(tag, seconds, error, "gave a fatal result"),
            None => tracing::debug!(tag, seconds, "ran the function"),
        }
        self.metrics.count_request(reply.fatal.is_some(), seconds);
        reply.response
    }

    async fn reply(&self, request: &RunFunctionRequest) -> Reply {
        let fatal = |failure: &Failure, sources: &SourceMap| Reply::from(failure.response(request, sources));
        let input = match Input::read(request, &self.default_source) {
            Ok(input) => input,
            Err(failure) => return fatal(&failure, &SourceMap::new()),
        };
        let program = match self.programs.get(&input).await {
            Ok(program) => program,
            Err(refusal) => return fatal(&refusal.failure, &refusal.sources),
        };

        let (warnings, sources) = &program.warnings;
        let warnings = ken_function::warnings_result(warnings, request, sources);
        let payload =
            Job::new(input.without_credentials(request), &program.options, warnings).encode_to_vec();
        let key = program.key.clone();
        let metrics = Arc::clone(&self.metrics);
        let most_reply_bytes = self.most_reply_bytes;
        let work = move |worker: &mut Worker, timeout: Duration| {
            let key = program.key.as_str();
            let overrides = program.options.overrides.as_slice();
            worker.call(Call { key, overrides, payload: &payload, timeout, most_reply_bytes }, || {
                metrics.program_loads.inc();
                program.open()
            })
        };
        let decode = |reply: Vec<u8>| {
            let reply = Reply::decode(Bytes::from(reply)).ok().filter(|reply| !reply.response.is_empty());
            reply.ok_or_else(|| Error::BadReply("no response".to_owned()))
        };
        self.pool.run(&key, Arc::new(work)).await.and_then(decode).unwrap_or_else(|error| {
            fatal(&Failure::new(Stage::Evaluation, Diagnostic::from(error)), &SourceMap::new())
        })
    }
}
