//! The time that a step has taken. Only time in which the controller watched counts, so neither an outage nor
//! `suspend` lets a pause pass unseen or makes a step time out.

use std::time::{Duration, Instant};

use crate::api::rollout::State;

/// The most time that is counted between two checks.
const LONGEST_GAP: Duration = Duration::from_secs(120);
/// The status records the times in multiples of this, so a restart loses less than that much.
const SAVED_SECONDS: u64 = 30;

/// The timers of one step.
pub struct Clock {
    /// When the step was last looked at, and whether all was well.
    last_look: Option<(Instant, bool)>,
    /// The total time for which the step has been unhealthy.
    pub waited: Duration,
    /// The time for which the step has been healthy without a break.
    pub paused: Duration,
}

impl Clock {
    /// Continues from the times that are saved in `state`.
    pub fn resume(state: &State) -> Clock {
        Clock {
            last_look: None,
            waited: Duration::from_secs(state.waited_seconds),
            paused: Duration::from_secs(state.paused_seconds),
        }
    }

    /// Counts the time since the previous check.
    pub fn note_look(&mut self, now: Instant, is_well: bool) {
        let earlier = self.last_look.replace((now, is_well));
        let gap = earlier.map_or(Duration::ZERO, |(at, _)| LONGEST_GAP.min(now - at));
        if !is_well {
            self.waited = self.waited.saturating_add(gap);
            self.paused = Duration::ZERO;
        } else if earlier.is_some_and(|(_, was_well)| was_well) {
            self.paused = self.paused.saturating_add(gap);
        }
    }

    /// Saves the times in `state`, rounded down.
    pub fn write_to(&self, state: &mut State) {
        let rounded = |time: Duration| time.as_secs() / SAVED_SECONDS * SAVED_SECONDS;
        state.waited_seconds = rounded(self.waited);
        state.paused_seconds = rounded(self.paused);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_watched_time_counts_and_a_lapse_starts_the_pause_again() {
        let start = Instant::now();
        let mut state = State { paused_seconds: 30, ..State::default() };
        let mut clock = Clock::resume(&state);
        for (second, is_well, waited, paused) in [
            (500, true, 0, 30),
            (510, true, 0, 40),
            (515, false, 5, 0),
            (545, false, 35, 0),
            (550, true, 35, 0),
            (560, true, 35, 10),
            (9000, true, 35, 130),
        ] {
            clock.note_look(start + Duration::from_secs(second), is_well);
            assert_eq!((clock.waited.as_secs(), clock.paused.as_secs()), (waited, paused), "at {second}");
        }
        clock.write_to(&mut state);
        assert_eq!((state.waited_seconds, state.paused_seconds), (30, 120));
    }
}
