//! A policy that can change: which version is in force, and which one judges a step that has landed.
//!
//! 1. A version names the one before it by digest, so the pin proves the past, and no version can follow twice.
//! 2. A `version` follows once a quorum of the admins of the one before it have signed it. Nothing else has a say: not
//!    where a file lies, nor when it was pushed, nor today's date, nor a later revocation.
//! 3. The last signed successor of the pin is `in_force`, with the revocations of all before it. There is no verdict
//!    if two follow one version.
//! 4. The `chain` is every version, for judging the past. Each has its `beginning` at the tips that it and its first
//!    quorum note. Revocations reach back before that.
//! 5. An admin signs only a `proposal` that is true to all this.

mod beginning;
mod chain;
mod fault;
mod in_force;
mod proposal;
mod version;

pub use chain::{PolicyChain, StepPolicy};
pub use fault::ChainFault;
pub use in_force::in_force;
pub use proposal::{CloneHistory, Unsparable};
pub use version::{AdminSignature, PolicyOutline, PolicyStore, PolicyVersion, refuse_fork};
