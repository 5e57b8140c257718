//! CEL's operators.

use chrono::TimeDelta;

use super::time::shift;
use super::{Library, Price, Run, room_for};
use crate::custom::cel::value::Value::{
    Bool, Bytes, Double, Duration, Int, List, Map, Text, Timestamp, Uint,
};
use crate::custom::cel::value::{Failure, Outcome, Value};

const OVERFLOW: &str = "the result is out of range";
const BAD_DIVISION: &str = "division by zero, or a result out of range";

pub(super) fn declare(library: &mut Library) {
    library.add("!(bool) bool", Price::Unit, run!([Bool(value)] => Bool(!value)));
    library.add("==(A, A) bool", Price::Equality, run!([left, right] => Bool(left.equals(right)?)));
    library.add("!=(A, A) bool", Price::Inequality, run!([left, right] => Bool(!left.equals(right)?)));
    library.add("in(A, list<A>) bool", Price::InList, run!([item, List(list)] => Bool(list.contains(item))));
    library.add("in(A, map<A|B>) bool", Price::Unit, run!([key, Map(map)] => Bool(map.get(key).is_some())));
    library.add_for(
        &["string", "bytes", "list<A>", "map<A|B>"],
        "size(B) int; B:size() int",
        Price::Unit,
        run!([value @ (Text(_) | Bytes(_) | List(_) | Map(_))] => Value::count(value.size())),
    );
    comparisons(library);
    arithmetic(library);
}

fn comparisons(library: &mut Library) {
    macro_rules! comparison {
        ($symbol:literal, $holds:ident) => {
            let run: Run = run!([left, right] => Bool(left.compare(right)?.$holds()));
            let of_one_type = concat!($symbol, "(B, B) bool");
            let of_numbers = concat!($symbol, "(int, B) bool; ", $symbol, "(uint, B) bool; ", $symbol, "(double, B) bool");
            library.add_for(&["int", "uint", "double"], of_numbers, Price::Unit, run);
            library.add_for(&["bool", "duration", "timestamp"], of_one_type, Price::Unit, run);
            library.add_for(&["string", "bytes"], of_one_type, Price::Order, run);
        };
    }
    comparison!("<", is_lt);
    comparison!("<=", is_le);
    comparison!(">", is_gt);
    comparison!(">=", is_ge);
}

pub(super) fn add(arguments: &[Value]) -> Outcome {
    Ok(match arguments {
        [Int(left), Int(right)] => Int(left.checked_add(*right).ok_or(OVERFLOW)?),
        [Uint(left), Uint(right)] => Uint(left.checked_add(*right).ok_or(OVERFLOW)?),
        [Double(left), Double(right)] => Double(left + right),
        [Duration(left), Duration(right)] => Duration(left.checked_add(*right).ok_or(OVERFLOW)?),
        [Timestamp(time), Duration(span)] | [Duration(span), Timestamp(time)] => {
            shift(*time, TimeDelta::nanoseconds(*span))?
        }
        _ => return Err(Failure::NoOverload),
    })
}

fn arithmetic(library: &mut Library) {
    const NUMBERS: [&str; 3] = ["int", "uint", "double"];
    library.add_for(&["int", "uint", "double", "duration"], "+(B, B) B", Price::Unit, add);
    library.add("+(timestamp, duration) timestamp; +(duration, timestamp) timestamp", Price::Unit, add);
    let concat: Run = run! {
        [Text(left), Text(right)] => {
            room_for(left.len() + right.len())?;
            Value::text([&**left, &**right].concat())
        },
        [Bytes(left), Bytes(right)] => {
            room_for(left.len() + right.len())?;
            Bytes([&**left, &**right].concat().into())
        },
    };
    library.add_for(&["string", "bytes"], "+(B, B) B", Price::Concat, concat);
    library.add(
        "+(list<A>, list<A>) list<A>",
        Price::ListConcat,
        run!([List(left), List(right)] => left.concat(right)),
    );
    let subtract: Run = run! {
        [Int(left), Int(right)] => Int(left.checked_sub(*right).ok_or(OVERFLOW)?),
        [Uint(left), Uint(right)] => Uint(left.checked_sub(*right).ok_or(OVERFLOW)?),
        [Double(left), Double(right)] => Double(left - right),
        [Duration(left), Duration(right)] => Duration(left.checked_sub(*right).ok_or(OVERFLOW)?),
        [Timestamp(left), Timestamp(right)] => Duration((*left - *right).num_nanoseconds().ok_or(OVERFLOW)?),
        [Timestamp(time), Duration(span)] => shift(*time, -TimeDelta::nanoseconds(*span))?,
        [Int(number)] => Int(number.checked_neg().ok_or(OVERFLOW)?),
        [Double(number)] => Double(-number),
    };
    library.add_for(&["int", "uint", "double", "duration"], "-(B, B) B", Price::Unit, subtract);
    library.add("-(timestamp, timestamp) duration; -(timestamp, duration) timestamp", Price::Unit, subtract);
    library.add("-(int) int; -(double) double", Price::Unit, subtract);
    let multiply: Run = run! {
        [Int(left), Int(right)] => Int(left.checked_mul(*right).ok_or(OVERFLOW)?),
        [Uint(left), Uint(right)] => Uint(left.checked_mul(*right).ok_or(OVERFLOW)?),
        [Double(left), Double(right)] => Double(left * right),
    };
    library.add_for(&NUMBERS, "*(B, B) B", Price::Unit, multiply);
    let divide: Run = run! {
        [Int(left), Int(right)] => Int(left.checked_div(*right).ok_or(BAD_DIVISION)?),
        [Uint(left), Uint(right)] => Uint(left.checked_div(*right).ok_or(BAD_DIVISION)?),
        [Double(left), Double(right)] => Double(left / right),
    };
    library.add_for(&NUMBERS, "/(B, B) B", Price::Unit, divide);
    let remainder: Run = run! {
        [Int(left), Int(right)] => Int(left.checked_rem(*right).ok_or(BAD_DIVISION)?),
        [Uint(left), Uint(right)] => Uint(left.checked_rem(*right).ok_or(BAD_DIVISION)?),
    };
    library.add_for(&["int", "uint"], "%(B, B) B", Price::Unit, remainder);
}
