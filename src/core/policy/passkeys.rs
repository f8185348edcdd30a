//! The `[passkeys]` table, and the facts of a signature that are judged against it.

use schemars::JsonSchema;
use serde::Deserialize;
use strum::IntoEnumIterator;

use super::{error::Fault, gaps::Gaps, values::distinct};
use crate::{
    documents::Spanned,
    names::{Origin, Role},
};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Passkeys {
    pub origin: Origin,
    /// Distinct, never empty, and never a service's.
    pub roles: Vec<Role>,
}

/// What a WebAuthn signature says of how it was made. The signature covers both facts.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Ceremony {
    /// As the browser gave it.
    pub origin: String,
    pub may_be_synced: bool,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a [passkeys] table")]
pub(super) struct PasskeysTable {
    origin: Spanned<String>,
    #[schemars(with = "Option<Vec<Role>>")]
    roles: Option<Spanned<Vec<String>>>,
}

impl PasskeysTable {
    /// Gives nothing while the origin is a placeholder.
    pub(super) fn load(self, gaps: &mut Gaps) -> Result<Option<Passkeys>, Fault> {
        let roles = self.roles.map_or_else(|| Ok(distinct(&Passkeys::DEFAULT_ROLES)), roles_of_people)?;
        let origin = Spanned::new(self.origin.span(), self.origin.get_ref().as_str().into());
        Ok(gaps.value("the origin of [passkeys]", &origin)?.map(|origin| Passkeys { origin, roles }))
    }
}

fn roles_of_people(names: Spanned<Vec<String>>) -> Result<Vec<Role>, Fault> {
    if names.get_ref().is_empty() {
        return Err(Fault::at(&names, "roles is empty, so no passkey would count; delete [passkeys] instead"));
    }
    let role = |name: &String| match name.parse::<Role>() {
        Ok(role) if role.is_service() => Err(format!("{role} is a service's role, and only a person has a passkey")),
        Ok(role) => Ok(role),
        Err(_) => {
            let known: Vec<_> = Role::iter().filter(|role| !role.is_service()).map(|role| role.to_string()).collect();
            Err(format!("unknown role `{name}`, expected one of {}", known.join(", ")))
        }
    };
    let roles: Result<Vec<Role>, String> = names.get_ref().iter().map(role).collect();
    roles.map(|roles| distinct(&roles)).map_err(|cause| Fault::at(&names, cause))
}

impl Passkeys {
    /// Whoever serves the page can show one thing and have another signed, so plans and policies are left out.
    pub const DEFAULT_ROLES: [Role; 4] = [Role::Product, Role::Qa, Role::Risk, Role::Reader];
}
