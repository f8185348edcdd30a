//! The desk: a web inbox in which people read a delivery and sign it with a passkey. It holds no key that approves and
//! no data that the remote lacks, and it runs nothing from a branch.
//!
//! - `repository` keeps one remote's mirror and policy current, and pushes records. `board` says where each open
//!   delivery stands.
//! - `server` takes connections, `guard` turns away what is foreign, large or too frequent, and `routes` lists every
//!   address. A request becomes a `visit`, and `session` finds the `person` who makes it.
//! - `views` are the pages, and `signing` and `review` are what their forms do. They use `chain`, as the commands do.
//! - `notify` tells people when it is their turn.
//! - `join` proposes to enrol a passkey, or to revoke one.
//! - `live` keeps the gate's verdict on each of a forge's open requests.
//! - `script` is what the one script in `assets` is told.

mod board;
pub mod command;
mod config;
mod cores;
mod guard;
mod join;
mod layout;
mod live;
mod locate;
mod login;
mod notify;
mod person;
mod place;
mod repository;
mod review;
mod routes;
mod script;
mod server;
mod session;
mod signing;
mod site;
mod views;
mod visit;
