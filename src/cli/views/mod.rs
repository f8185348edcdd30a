//! Pages for the results that `workflow` defines and only the command line shows.

pub mod history;
