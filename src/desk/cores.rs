//! Only a few requests compute at once. More would finish no sooner, and each would hold its memory meanwhile.

use std::{cell::Cell, num::NonZero, sync::LazyLock, thread, time::Duration};

use parking_lot::{Condvar, Mutex};

/// After this long a request goes ahead anyway, since those before it may be waiting for a forge, or for it.
const PATIENCE: Duration = Duration::from_secs(2);

static LIMIT: LazyLock<usize> = LazyLock::new(|| thread::available_parallelism().map_or(1, NonZero::get) + 1);
static COMPUTING: Mutex<usize> = Mutex::new(0);
static FREED: Condvar = Condvar::new();

thread_local! {
    static IS_COMPUTING: Cell<bool> = const { Cell::new(false) };
}

/// When it is dropped, this thread goes back to what it did before.
#[must_use]
pub struct Spell {
    was_computing: bool,
}

/// Waits for this thread's turn.
pub fn computing() -> Spell {
    Spell { was_computing: switch(true) }
}

/// Gives up this thread's turn, if it has one. It must hold no lock when the spell ends.
pub fn waiting() -> Spell {
    Spell { was_computing: switch(false) }
}

impl Drop for Spell {
    fn drop(&mut self) {
        switch(self.was_computing);
    }
}

fn switch(is_computing: bool) -> bool {
    let was_computing = IS_COMPUTING.replace(is_computing);
    if is_computing && !was_computing {
        let mut count = COMPUTING.lock();
        FREED.wait_while_for(&mut count, |count| *count >= *LIMIT, PATIENCE);
        *count += 1;
    } else if was_computing && !is_computing {
        *COMPUTING.lock() -= 1;
        FREED.notify_one();
    }
    was_computing
}
