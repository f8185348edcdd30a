//! Threads that help with one piece of work, and may last only a millisecond.

use std::thread::{self, Scope, ScopedJoinHandle};

pub(crate) struct Helper<'scope, T>(ScopedJoinHandle<'scope, T>);

/// Does `aside` on another thread, if it `is_worth` one and one can start. Otherwise it comes after `here`.
pub fn both<A, B: Send>(is_worth: bool, here: impl FnOnce() -> A, aside: impl Fn() -> B + Sync) -> (A, B) {
    thread::scope(|scope| {
        let helper = is_worth.then(|| Helper::start(scope, &aside)).flatten();
        let first = here();
        (first, helper.map_or_else(&aside, Helper::finish))
    })
}

impl<'scope, T: Send + 'scope> Helper<'scope, T> {
    /// `None` if the system has no thread to give.
    pub fn start(scope: &'scope Scope<'scope, '_>, work: impl FnOnce() -> T + Send + 'scope) -> Option<Self> {
        let move_away = away_from_this_core();
        let started = thread::Builder::new().spawn_scoped(scope, move || {
            move_away();
            work()
        });
        // If it waits for this core, that lets it leave.
        thread::yield_now();
        started.ok().map(Self)
    }

    pub fn finish(self) -> T {
        self.0.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    }
}

/// Linux may start a thread on its parent's core, and move it to an idle one only after a verdict would be over. So it
/// moves itself once, among the cores that it is allowed, and is then free again.
#[cfg(target_os = "linux")]
fn away_from_this_core() -> impl FnOnce() + Send {
    use rustix::thread::{CpuSet, sched_getaffinity, sched_getcpu, sched_setaffinity};
    let core = sched_getcpu();
    move || {
        if let Some(allowed) = sched_getaffinity(None).ok().filter(|_| core < CpuSet::MAX_CPU && sched_getcpu() == core)
        {
            let mut others = allowed;
            others.unset(core);
            _ = sched_setaffinity(None, &others).and_then(|()| sched_setaffinity(None, &allowed));
        }
    }
}

#[cfg(not(target_os = "linux"))]
fn away_from_this_core() -> impl FnOnce() + Send {
    || ()
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use rustix::thread::sched_getaffinity;

    #[test]
    fn a_helper_is_left_free_to_use_every_core_that_its_parent_may() {
        for _ in 0..50 {
            let allowed = || sched_getaffinity(None).unwrap();
            let (parent, helper) = super::both(true, allowed, allowed);
            assert_eq!(parent, helper);
        }
    }
}
