//! Lists, lists as sets, and optionals.

use std::cmp::Ordering;

use super::{Library, ORDERED, Price, Run, operators};
use crate::custom::cel::value::Value::{
    Bool, Bytes, Double, Duration, Int, List, Map, Null, Optional, Text, Uint,
};
use crate::custom::cel::value::{self, Failure, Outcome, Value};

pub(super) fn declare(library: &mut Library) {
    lists(library);
    sets(library);
    optionals(library);
    library.since = 34;
    list_extensions(library);
}

fn lists(library: &mut Library) {
    let is_sorted: Run = run!([List(list)] => {
        let orders = list.items.windows(2).map(|pair| pair[0].compare(&pair[1]));
        Bool(orders.collect::<Outcome<Vec<_>>>()?.into_iter().all(Ordering::is_le))
    });
    library.add_for(&ORDERED, "list<B>:isSorted() bool", Price::Traverse, is_sorted);
    library.add_for(
        &ORDERED,
        "list<B>:min() B",
        Price::Traverse,
        run!([List(list)] => extreme(&list.items, Ordering::Less)?),
    );
    library.add_for(
        &ORDERED,
        "list<B>:max() B",
        Price::Traverse,
        run!([List(list)] => extreme(&list.items, Ordering::Greater)?),
    );
    library.add("list<int>:sum() int", Price::Traverse, run!([List(list)] => sum(&list.items, Int(0))?));
    library.add("list<uint>:sum() uint", Price::Traverse, run!([List(list)] => sum(&list.items, Uint(0))?));
    library.add(
        "list<double>:sum() double",
        Price::Traverse,
        run!([List(list)] => sum(&list.items, Double(0.0))?),
    );
    library.add(
        "list<duration>:sum() duration",
        Price::Traverse,
        run!([List(list)] => sum(&list.items, Duration(0))?),
    );
    let first: Run =
        run!([List(list), wanted] => list.items.iter().position(is(wanted)).map_or(Int(-1), Value::count));
    library.add("list<A>:indexOf(A) int", Price::Traverse, first);
    let last: Run =
        run!([List(list), wanted] => list.items.iter().rposition(is(wanted)).map_or(Int(-1), Value::count));
    library.add("list<A>:lastIndexOf(A) int", Price::Traverse, last);
}

fn is(wanted: &Value) -> impl Fn(&Value) -> bool {
    |item| matches!(item.equals(wanted), Ok(true))
}

fn extreme(items: &[Value], direction: Ordering) -> Outcome {
    let mut best = items.first().ok_or("an empty list has no least or greatest item")?;
    for item in items {
        if item.compare(best)? == direction {
            best = item;
        }
    }
    Ok(best.clone())
}

fn sum(items: &[Value], zero: Value) -> Outcome {
    items.iter().try_fold(zero, |total, item| operators::add(&[total, item.clone()]))
}

fn sets(library: &mut Library) {
    fn covers(whole: &value::List, part: &value::List) -> bool {
        part.items.iter().all(|item| whole.contains(item))
    }
    let contains: Run = run!([List(whole), List(part)] => Bool(covers(whole, part)));
    library.add("sets.contains(list<A>, list<A>) bool", Price::Pairs(1), contains);
    let equivalent: Run = run!([List(left), List(right)] => Bool(covers(left, right) && covers(right, left)));
    library.add("sets.equivalent(list<A>, list<A>) bool", Price::Pairs(2), equivalent);
    let intersects: Run =
        run!([List(left), List(right)] => Bool(left.items.iter().any(|item| right.contains(item))));
    library.add("sets.intersects(list<A>, list<A>) bool", Price::Pairs(1), intersects);
}

fn optionals(library: &mut Library) {
    library.add(
        "optional.of(A) optional<A>",
        Price::Unit,
        run!([value] => Value::optional(Some(value.clone()))),
    );
    library.add("optional.none() optional<A>", Price::Unit, run!([] => Optional(None)));
    let of_non_zero: Run =
        run!([value] => Value::optional(Some(value.clone()).filter(|value| !is_zero(value))));
    library.add("optional.ofNonZeroValue(A) optional<A>", Price::Unit, of_non_zero);
    library.add("optional<A>:hasValue() bool", Price::Unit, run!([Optional(inner)] => Bool(inner.is_some())));
    let value: Run = run!([Optional(inner)] => inner.as_deref().cloned().ok_or("the optional has no value")?);
    library.add("optional<A>:value() A", Price::Unit, value);
    // These run only for an empty optional. The evaluator handles the other case itself.
    let fallback: Run = run!([Optional(None), fallback] => fallback.clone());
    library.add("optional<A>:or(optional<A>) optional<A>; optional<A>:orValue(A) A", Price::Unit, fallback);
    library.add(
        "list<A>:first() optional<A>",
        Price::Unit,
        run!([List(list)] => Value::optional(list.items.first().cloned())),
    );
    library.add(
        "list<A>:last() optional<A>",
        Price::Unit,
        run!([List(list)] => Value::optional(list.items.last().cloned())),
    );
    let unwrap: Run = run!([List(list)] => {
        let present = list.items.iter().filter_map(|item| match item {
            Optional(inner) => inner.as_deref().cloned().map(Ok),
            _ => Some(Err(Failure::NoOverload)),
        });
        Value::list(present.collect::<Outcome<_>>()?)
    });
    library.add(
        "optional.unwrap(list<optional<A>>) list<A>; list<optional<A>>:unwrapOpt() list<A>",
        Price::Copy,
        unwrap,
    );
}

fn is_zero(value: &Value) -> bool {
    match value {
        Null | Bool(false) | Int(0) | Uint(0) | Duration(0) | Double(0.0) => true,
        // The server does not see that an empty collection in the object is empty.
        List(list) => list.items.is_empty() && !list.is_data,
        Map(map) => value.size() == 0 && !map.is_data,
        Text(_) | Bytes(_) => value.size() == 0,
        _ => false,
    }
}

fn list_extensions(library: &mut Library) {
    const LONGEST_RANGE: i64 = 1_000_000;
    let range: Run = run!([Int(end)] => match *end {
        ..=LONGEST_RANGE => Value::list((0..*end).map(Int).collect()),
        _ => return Err(Failure::TooCostly),
    });
    library.add("lists.range(int) list<int>", Price::Copy, range);
    let slice: Run = run!([List(list), Int(start), Int(end)] => {
        let bounds = usize::try_from(*start).ok().zip(usize::try_from(*end).ok());
        let items = bounds.and_then(|(start, end)| list.items.get(start..end));
        Value::list(items.ok_or("the range is outside the list")?.to_vec())
    });
    library.add("list<A>:slice(int, int) list<A>", Price::Copy, slice);
    let reverse: Run = run!([List(list)] => Value::list(list.items.iter().rev().cloned().collect()));
    library.add("list<A>:reverse() list<A>", Price::Copy, reverse);
    let flatten: Run = run! {
        [List(list)] => Value::list(flattened(&list.items, 1)),
        [List(list), Int(depth)] => {
            Value::list(flattened(&list.items, u64::try_from(*depth).or(Err("the depth is negative"))?))
        },
    };
    library.add("list<list<A>>:flatten() list<A>; list<dyn>:flatten(int) list<dyn>", Price::Copy, flatten);
    let distinct: Run = run!([List(list)] => {
        let is_first = |(position, item): &(usize, &Value)| !list.items[..*position].iter().any(is(item));
        Value::list(list.items.iter().enumerate().filter(is_first).map(|(_, item)| item.clone()).collect())
    });
    library.add("list<A>:distinct() list<A>", Price::Pairs(2), distinct);
    let sort: Run = run!([List(list)] => {
        sorted_by_key(list.items.iter().map(|item| (item.clone(), item.clone())).collect())?
    });
    library.add_for(&ORDERED, "list<B>:sort() list<B>", Price::Pairs(2), sort);
}

fn flattened(items: &[Value], depth: u64) -> Vec<Value> {
    let parts = items.iter().flat_map(|item| match item {
        List(inner) if depth > 0 => flattened(&inner.items, depth - 1),
        _ => vec![item.clone()],
    });
    parts.collect()
}

/// Sorts pairs by their first value, and returns the second values.
pub(in crate::custom::cel) fn sorted_by_key(mut pairs: Vec<(Value, Value)>) -> Outcome {
    // Keys of one type, none of them NaN, have the total order that sorting needs.
    for (key, _) in &pairs {
        if key.type_name() != pairs[0].0.type_name() {
            return Err("the items are not all of one type".into());
        }
        key.compare(key)?;
    }
    pairs.sort_by(|(left, _), (right, _)| left.compare(right).unwrap_or(Ordering::Equal));
    Ok(Value::list(pairs.into_iter().map(|(_, item)| item).collect()))
}
