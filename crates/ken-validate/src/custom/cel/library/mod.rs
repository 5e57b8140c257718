//! CEL's operators and functions, with the libraries that Kubernetes adds.

/// An implementation that applies when the arguments match a slice pattern.
macro_rules! run {
    ($($arguments:pat => $result:expr),+ $(,)?) => {
        |arguments| match arguments {
            $($arguments => Ok($result),)+
            _ => Err($crate::custom::cel::Failure::NoOverload),
        }
    };
}

mod authorizer;
mod collections;
mod conversions;
mod kubernetes;
mod network;
mod operators;
mod price;
mod semver;
mod strings;
mod template;
mod time;

use std::collections::BTreeMap;
use std::sync::LazyLock;

pub(super) use self::collections::sorted_by_key;
pub(super) use self::kubernetes::{Amount, NamedFormat};
pub(super) use self::price::{Price, quarter, tenth};
pub(super) use self::semver::Version;
pub(super) use self::template::check_template;
use super::types::Type;
use super::value::{Failure, Outcome, Value};

/// The types whose values have an order.
const ORDERED: [&str; 8] = ["int", "uint", "double", "bool", "string", "bytes", "duration", "timestamp"];

type Run = fn(&[Value]) -> Outcome;

/// One overload.
pub(super) struct Function {
    pub is_method: bool,
    pub price: Price,
    /// The minor release of Kubernetes that added it, if that is a recent one.
    pub since: u8,
    parameters: Vec<Type>,
    result: Type,
    run: Run,
}

impl Function {
    /// The type of the result for these argument types. None if this overload does not take them.
    pub fn result_for(&self, arguments: &[Type]) -> Option<Type> {
        let mut bindings = [Type::Open, Type::Open];
        let fits = self.parameters.len() == arguments.len()
            && self
                .parameters
                .iter()
                .zip(arguments)
                .all(|(wanted, given)| wanted.accepts(given, &mut bindings));
        fits.then(|| self.result.substitute(&bindings))
    }
}

#[derive(Default)]
struct Library {
    functions: BTreeMap<&'static str, Vec<Function>>,
    /// The release that added the functions now being declared.
    since: u8,
}

static LIBRARY: LazyLock<Library> = LazyLock::new(|| {
    let mut library = Library::default();
    let parts = [
        operators::declare,
        conversions::declare,
        strings::declare,
        time::declare,
        collections::declare,
        kubernetes::declare,
        network::declare,
        semver::declare,
        authorizer::declare,
    ];
    for declare in parts {
        library.since = 0;
        declare(&mut library);
    }
    library
});

impl Library {
    /// Declares functions such as `size(string) int` or methods such as `string:size() int`, with `;` between.
    fn add(&mut self, signatures: &'static str, price: Price, run: Run) {
        self.add_for(&["B"], signatures, price, run);
    }

    /// Declares them once for each of `types`, which stands in for `B`.
    fn add_for(&mut self, types: &[&'static str], signatures: &'static str, price: Price, run: Run) {
        for signature in signatures.split("; ") {
            let (call, result) = signature.split_once(") ").unwrap_or_default();
            let (callee, parameters) = call.split_once('(').unwrap_or_default();
            let (target, name) = callee.split_once(':').unwrap_or(("", callee));
            for ty in types {
                let bindings = [Type::Parameter(0), Type::from_signature(ty)];
                let read = |text| Type::from_signature(text).substitute(&bindings);
                let parameters =
                    std::iter::once(target).chain(parameters.split(", ")).filter(|name| !name.is_empty());
                self.functions.entry(name).or_default().push(Function {
                    is_method: !target.is_empty(),
                    price,
                    since: self.since,
                    parameters: parameters.map(read).collect(),
                    result: read(result),
                    run,
                });
            }
        }
    }
}

pub(super) fn named(name: &str) -> &'static [Function] {
    LIBRARY.functions.get(name).map_or(&[], Vec::as_slice)
}

pub(super) fn names() -> impl Iterator<Item = &'static str> {
    LIBRARY.functions.keys().copied()
}

/// Runs the first of `candidates` that takes these arguments. There are several when one is `dyn`.
pub(super) fn apply<'a>(candidates: &[&'a Function], arguments: &[Value]) -> Outcome<(&'a Function, Value)> {
    for function in candidates {
        match (function.run)(arguments) {
            Err(Failure::NoOverload) => {}
            outcome => return outcome.map(|value| (*function, value)),
        }
    }
    Err(Failure::NoOverload)
}

/// Refuses to build a text that is many times longer than any request.
fn room_for(bytes: usize) -> Outcome<()> {
    const LARGEST: usize = 32 << 20;
    if bytes > LARGEST {
        Err(Failure::Unsupported("it builds a very long string".to_owned()))
    } else {
        Ok(())
    }
}
