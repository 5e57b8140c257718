//! Runs one test or invariant.

use ken_test::{Finding, Package};

use super::input;
use super::link::send;
use super::orders::{encoded, packed, received};
use crate::wire::{Check, Message, PackedFinding};

pub fn check(Check { options, name, objects }: Check) {
    let Some(input) = input() else { return };
    let objects = objects.map(|objects| received(objects.unpack(&input.sources), "an object"));
    let finding = match (Package::load(&input, &options), objects) {
        (Ok(package), None) => package.test(&name),
        (Ok(package), Some(objects)) => package.invariant(&name, &objects.items, &objects.schemas),
        (Err(errors), _) => Finding::error(errors),
    };
    send(&Message::Replied(&encoded(&packed(PackedFinding::pack(finding, &input.sources)))));
}
