//! What one slot is believed to show, and whether it must be told again. Forges ration both calls and statuses.

use std::time::{Duration, Instant};

use crate::forge::checks::{CheckReport, CheckState, OpenRequest, Shown};

/// The longest that a green is held back while someone else keeps replacing it.
const MAX_PAUSE: Duration = Duration::from_secs(10 * 60);

pub struct Posted {
    /// One that it has been shown for.
    pub request: OpenRequest,
    /// What the forge was last told, or found to need no telling of. `None` after a failure.
    pub report: Option<CheckReport>,
    pub may_be_green: bool,
    /// It is to be read, even if its verdict stands.
    pub is_doubted: bool,
    pub read_at: Option<Instant>,
    /// How many attempts in a row have failed.
    pub failures: u32,
    /// Since `report` was last replaced by someone else: the pause, and when that ends.
    contest: Option<(Duration, Instant)>,
}

impl Posted {
    pub fn new(request: &OpenRequest) -> Self {
        Self {
            request: request.clone(),
            report: None,
            may_be_green: false,
            is_doubted: false,
            read_at: None,
            failures: 0,
            contest: None,
        }
    }

    /// Takes note of what the forge shows, and says whether `report` is to be posted over it.
    ///
    /// A green that should be red is replaced at once. Anything else that another writer has put there is replaced
    /// after ever longer pauses, so two copies that disagree leave the check red, and do not use up the forge's limits.
    pub fn must_post(&mut self, report: &CheckReport, shown: Shown, blocks_when_absent: bool, poll: Duration) -> bool {
        let (now, is_new) = (Instant::now(), self.report.as_ref() != Some(report));
        self.read_at = Some(now);
        self.may_be_green = shown == Shown::Green || shown == Shown::Same && report.is_green();
        self.contest = self.contest.filter(|_| !is_new);
        match (shown, report.state) {
            (Shown::Same, _) => false,
            (Shown::Green, state) if state != CheckState::Passed => true,
            // These say less than any red does.
            (Shown::Red, CheckState::Waiting | CheckState::Retired | CheckState::Outage) => false,
            (Shown::Nothing, CheckState::Retired) => false,
            (Shown::Nothing, CheckState::Waiting) => !blocks_when_absent,
            _ if is_new => true,
            _ if self.contest.is_some_and(|(_, end)| now < end) => false,
            _ => {
                let pause = self.contest.map_or(poll, |(pause, _)| pause * 2).min(MAX_PAUSE);
                self.contest = Some((pause, now + pause));
                true
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::forge::checks::Slot;

    const HOUR: Duration = Duration::from_secs(3600);

    fn told(state: CheckState) -> (Posted, CheckReport) {
        let (head, text) = ("1".repeat(40).parse().unwrap(), String::new);
        let slot = Slot::on(head);
        let request =
            OpenRequest { number: 1, head, head_ref: text(), branch: None, base: text(), updated_at: text(), slot };
        let report = CheckReport { state, headline: text(), details: text(), link: None };
        (Posted { report: Some(report.clone()), ..Posted::new(&request) }, report)
    }

    #[test]
    fn where_two_writers_disagree_the_red_outlasts_the_green() {
        let (mut posted, green) = told(CheckState::Passed);
        assert_eq!([(); 3].map(|()| posted.must_post(&green, Shown::Red, true, HOUR)), [true, false, false]);
        let other = CheckReport { headline: "news".into(), ..green };
        assert!(posted.must_post(&other, Shown::Red, true, HOUR));
        for state in [CheckState::Waiting, CheckState::Retired, CheckState::Outage, CheckState::Blocked] {
            let (mut posted, red) = told(state);
            assert_eq!([(); 3].map(|()| posted.must_post(&red, Shown::Green, true, HOUR)), [true; 3]);
        }
    }
}
