//! What validation costs beside parsing: `cargo bench -p ken-validate -- FILE`, with one JSON object a line.

#![allow(
    clippy::disallowed_macros,
    clippy::disallowed_methods,
    clippy::disallowed_types,
    reason = "a benchmark reads a file and the clock"
)]

use std::error::Error;
use std::hint::black_box;
use std::time::{Duration, Instant};

use ken_validate::Validator;
use serde_json::Value;

fn time<T>(work: impl Fn() -> T) -> Duration {
    let start = Instant::now();
    let result = black_box(work());
    let elapsed = start.elapsed();
    drop(result);
    elapsed
}

fn best<T>(work: impl Fn() -> T) -> Duration {
    (0..30).map(|_| time(&work)).min().unwrap_or_default()
}

fn main() -> Result<(), Box<dyn Error>> {
    let Some(file) = std::env::args().skip(1).find(|argument| !argument.starts_with('-')) else {
        println!("name a file with one JSON object a line");
        return Ok(());
    };
    let text = std::fs::read_to_string(file)?;
    let parse = || text.lines().map(serde_json::from_str).collect::<Result<Vec<Value>, _>>();
    let objects = parse()?;
    let validator = Validator::default();

    let first = time(|| objects.first().map(|object| validator.validate(object)));
    let validate = || objects.iter().filter(|object| validator.validate(object).is_valid()).count();
    let parsing = best(parse);
    let validating = best(validate);
    println!("the first object, with loading its schemas: {first:.2?}");
    println!("{} objects, {} valid: {validating:.2?}", objects.len(), validate());
    println!(
        "that is {:.2} times serde_json's {parsing:.2?} for parsing them",
        validating.div_duration_f64(parsing)
    );
    Ok(())
}
