//! Doing two things at once.

use std::thread;

/// Does `aside` on another thread, if it `is_worth` one and one can start. Otherwise it comes after `here`.
pub fn both<A, B: Send>(is_worth: bool, here: impl FnOnce() -> A, aside: impl Fn() -> B + Sync) -> (A, B) {
    thread::scope(|scope| {
        let helper = is_worth.then(|| thread::Builder::new().spawn_scoped(scope, &aside).ok()).flatten();
        let first = here();
        (first, helper.map_or_else(&aside, |it| it.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))))
    })
}
