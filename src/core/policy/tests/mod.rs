mod authority;
mod builders;
mod forge;
mod key;
mod load;

pub use builders::*;

use super::Policy;
