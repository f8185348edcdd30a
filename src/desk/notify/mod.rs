//! Telling people that it is their turn, or that their work was refused.
//!
//! `notice` finds what there is to tell, and `webhook` and `mail` tell it. `announcer` sees that each is told once.

pub mod announcer;
pub mod channel;
mod mail;
mod notice;
mod webhook;
