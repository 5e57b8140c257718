//! `FunctionRunnerService`. A response comes from the worker encoded, and is sent on as it is.

use std::convert::Infallible;
use std::sync::Arc;
use std::task::{Context, Poll};

use ken_function::proto::{RUN_FUNCTION_V1, RUN_FUNCTION_V1BETA1, RunFunctionRequest};
use prost::Message;
use prost::bytes::{Buf, BufMut, Bytes};
use tonic::body::Body;
use tonic::codec::{Codec, DecodeBuf, Decoder, EncodeBuf, Encoder};
use tonic::codegen::{BoxFuture, Service, http};
use tonic::server::{Grpc, NamedService, UnaryService};
use tonic::{Request, Response, Status};

use crate::function::Function;

/// The gRPC service. The two versions differ only in their names.
#[derive(Clone)]
pub struct Runner<const IS_BETA: bool> {
    function: Arc<Function>,
    most_request_bytes: usize,
}

impl<const IS_BETA: bool> Runner<IS_BETA> {
    pub fn new(function: &Arc<Function>, most_request_bytes: usize) -> Self {
        Runner { function: Arc::clone(function), most_request_bytes }
    }
}

impl<const IS_BETA: bool> NamedService for Runner<IS_BETA> {
    const NAME: &'static str = if IS_BETA {
        "apiextensions.fn.proto.v1beta1.FunctionRunnerService"
    } else {
        "apiextensions.fn.proto.v1.FunctionRunnerService"
    };
}

impl<const IS_BETA: bool> Service<http::Request<Body>> for Runner<IS_BETA> {
    type Response = http::Response<Body>;
    type Error = Infallible;
    type Future = BoxFuture<Self::Response, Infallible>;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), Infallible>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, request: http::Request<Body>) -> Self::Future {
        let method = RunFunction(Arc::clone(&self.function));
        let mut grpc = Grpc::new(Wire).max_decoding_message_size(self.most_request_bytes);
        Box::pin(async move {
            Ok(match request.uri().path() {
                RUN_FUNCTION_V1 | RUN_FUNCTION_V1BETA1 => grpc.unary(method, request).await,
                _ => Status::unimplemented("the only method is RunFunction").into_http(),
            })
        })
    }
}

struct RunFunction(Arc<Function>);

impl UnaryService<RunFunctionRequest> for RunFunction {
    type Response = Bytes;
    type Future = BoxFuture<Response<Bytes>, Status>;

    fn call(&mut self, request: Request<RunFunctionRequest>) -> Self::Future {
        let function = Arc::clone(&self.0);
        Box::pin(async move { Ok(Response::new(function.run(request.into_inner()).await)) })
    }
}

struct Wire;

impl Codec for Wire {
    type Encode = Bytes;
    type Decode = RunFunctionRequest;
    type Encoder = Wire;
    type Decoder = Wire;

    fn encoder(&mut self) -> Wire {
        Wire
    }

    fn decoder(&mut self) -> Wire {
        Wire
    }
}

impl Encoder for Wire {
    type Item = Bytes;
    type Error = Status;

    fn encode(&mut self, response: Bytes, out: &mut EncodeBuf<'_>) -> Result<(), Status> {
        out.put_slice(&response);
        Ok(())
    }
}

impl Decoder for Wire {
    type Item = RunFunctionRequest;
    type Error = Status;

    fn decode(&mut self, message: &mut DecodeBuf<'_>) -> Result<Option<RunFunctionRequest>, Status> {
        let request = RunFunctionRequest::decode(message.copy_to_bytes(message.remaining()));
        request.map(Some).map_err(|error| Status::invalid_argument(error.to_string()))
    }
}
