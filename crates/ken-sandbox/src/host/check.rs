//! A test or an invariant in a worker of its own.

use std::time::Duration;

use ken::{Input, Options};
use ken_review::Objects;
use ken_test::Finding;

use super::Sandbox;
use super::answers::Answers;
use super::process::Process;
use crate::Error;
use crate::wire::{self, Check, Message, Order, PackedFinding, PackedObjects};

impl Sandbox {
    /// Runs the test `name`, or with `objects` the invariant, in a worker of its own.
    #[doc(hidden)]
    pub fn check(
        &self,
        input: &Input,
        options: &Options,
        name: &str,
        objects: Option<&Objects>,
    ) -> Result<Finding, Error> {
        let objects = objects.map(|objects| PackedObjects::pack(objects, &input.sources));
        let order =
            Order::Check(Box::new(Check { options: options.clone(), name: name.to_owned(), objects }));
        let mut answers = Answers::of_programs(vec![Some(input.clone())]);
        Process::start(self, Duration::ZERO)?.order(
            &order,
            self.room_for_text(options.limits),
            &mut answers,
            |message| {
                let Message::Replied(reply) = message else { return None };
                wire::decode::<PackedFinding>(reply)?.unpack(&input.sources)
            },
        )
    }
}
