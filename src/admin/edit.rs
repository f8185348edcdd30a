//! Edits that keep a policy's comments, layout and line endings. Making one twice changes nothing more.

use std::collections::BTreeSet;

use toml_edit::{Array, DocumentMut, InlineTable, Item, TableLike, Value};

use super::diff::list;
use crate::{
    names::{AccountId, Digest, GitId, Identity, Origin, Role, Timestamp},
    policy::{Fingerprint, GoodUntil, Key, Policy, PolicyError, Proposed, is_placeholder},
};

const BOM: &str = "\u{feff}";

/// A policy with no signer yet, whose comments explain every setting.
pub fn init(repository: &str) -> String {
    include_str!("template.toml").replace("{repository}", &Value::from(repository).to_string())
}

/// Gives a value to a setting that a new policy has only as a comment.
pub fn with_setting(text: &str, name: &str, value: &str) -> String {
    let (example, setting) = (format!("# {name} = "), format!("{name} = {}\n", Value::from(value)));
    text.split_inclusive('\n').map(|line| if line.starts_with(&example) { setting.as_str() } else { line }).collect()
}

/// Lists the key for the identity, in place of its placeholder if it has one. A key it already has gains the roles.
pub fn enroll(text: &str, identity: &Identity, roles: &[Role], key: &Key) -> Result<String, PolicyError> {
    edit(text, |document| {
        refuse_revoked(document, key)?;
        refuse_foreign_passkey(document, key)?;
        if key.is_passkey() && roles.iter().any(|role| role.is_service()) {
            return Err(PolicyError::new(
                "this key is a passkey, which only a person can use; give a service an SSH key",
            ));
        }
        let has_it = |entry: &dyn TableLike| key_of(entry).as_ref() == Some(key);
        list_credential(document, identity, roles, ("public_key", key.to_string().into()), has_it);
        Ok(())
    })
}

/// Like [`enroll`], for an account on the forge.
pub fn enroll_account(
    text: &str,
    identity: &Identity,
    roles: &[Role],
    account: AccountId,
) -> Result<String, PolicyError> {
    edit(text, |document| {
        if revoked_accounts(document).contains(&account) {
            return Err(PolicyError::new(format!("the account {account} is revoked")));
        }
        let has_it =
            |entry: &dyn TableLike| entry.get("account").and_then(Item::as_value).and_then(account_in) == Some(account);
        list_credential(document, identity, roles, ("account", account_value(account)?), has_it);
        Ok(())
    })
}

/// Gives an identity a printed name, and an end to its entry for this key or account.
pub fn describe_signer(
    text: &str,
    identity: &Identity,
    (key, account): (Option<&Key>, Option<AccountId>),
    name: Option<&str>,
    valid_until: Option<Timestamp>,
) -> Result<String, PolicyError> {
    edit(text, |document| {
        for entry in entries_of(document, identity) {
            let listed_account = entry.get("account").and_then(Item::as_value).and_then(account_in);
            let is_meant =
                key.is_some() && key_of(entry).as_ref() == key || account.is_some() && listed_account == account;
            let end = valid_until.filter(|_| is_meant).map(time_value).transpose()?;
            for (setting, value) in [("name", name.map(Value::from)), ("valid_until", end)] {
                value.into_iter().for_each(|value| put(entry, setting, value));
            }
        }
        Ok(())
    })
}

fn list_credential(
    document: &mut DocumentMut,
    identity: &Identity,
    roles: &[Role],
    (name, value): (&str, Value),
    has_it: impl Fn(&dyn TableLike) -> bool,
) {
    let awaits_it = |entry: &dyn TableLike| entry.get(name).and_then(Item::as_str).is_some_and(is_placeholder);
    let mut roles: BTreeSet<Role> = roles.iter().copied().collect();
    let mut entries = entries_of(document, identity);
    if let Some(entry) = entries.iter_mut().find(|entry| has_it(**entry)) {
        let held: BTreeSet<Role> = parsed(entry.get("roles")).collect();
        if !held.is_superset(&roles) {
            roles.extend(held);
            set(*entry, "roles", role_list(&roles));
        }
    } else if let Some(entry) = entries.iter_mut().find(|entry| awaits_it(**entry)) {
        set(*entry, "roles", role_list(&roles));
        set(*entry, name, value);
    } else {
        let identity = Value::from(identity.as_str());
        append_signer(document, [("identity", identity), ("roles", role_list(&roles).into()), (name, value)]);
    }
}

/// Replaces a key, and keeps the old one as retired. `old` says which, where the identity has several entries.
pub fn rotate(
    text: &str,
    identity: &Identity,
    new: &Key,
    old: Option<&Fingerprint>,
    old_valid_until: Timestamp,
) -> Result<String, PolicyError> {
    edit(text, |document| {
        refuse_revoked(document, new)?;
        refuse_foreign_passkey(document, new)?;
        let (entry, current) = entry_to_rotate(document, identity, old)?;
        if current == *new {
            return Ok(());
        }
        if let Some(old) = old.filter(|&old| *old != current.fingerprint()) {
            return Err(PolicyError::new(format!("the key {old} of {identity} is already retired")));
        }
        if let Some(end) = end_of(entry).filter(|&end| end <= old_valid_until) {
            let remedy = "enroll the new key instead";
            return Err(PolicyError::new(format!(
                "the entry of {identity} ends at {end}, as would the new key; {remedy}"
            )));
        }
        let until = time_value(old_valid_until)?;
        let retired = InlineTable::from_iter([("public_key", key_text(entry).into()), ("valid_until", until)]);
        set(entry, "public_key", new.to_string());
        push_table(entry.entry("retired_keys").or_insert(Array::new().into()), retired);
        Ok(())
    })
}

/// Adds to `revoked_keys`. The entries stay, so that each key's withdrawals are still tied to their signer.
pub fn revoke(text: &str, keys: &[Fingerprint]) -> Result<String, PolicyError> {
    edit(text, |document| {
        let mut revoked: BTreeSet<Fingerprint> = parsed(document.get("revoked_keys")).collect();
        for key in keys.iter().filter(|&key| revoked.insert(key.clone())) {
            push(document.entry("revoked_keys").or_insert(Array::new().into()), key.to_string());
        }
        Ok(())
    })
}

/// Adds to `revoked_accounts`.
pub fn revoke_accounts(text: &str, accounts: &[AccountId]) -> Result<String, PolicyError> {
    edit(text, |document| {
        let mut revoked = revoked_accounts(document);
        for &account in accounts.iter().filter(|&&account| revoked.insert(account)) {
            push(document.entry("revoked_accounts").or_insert(Array::new().into()), account_value(account)?);
        }
        Ok(())
    })
}

/// Makes `spared` all that the revocation of `keys` spares.
pub fn spare(text: &str, keys: &[Fingerprint], spared: &[GoodUntil]) -> Result<String, PolicyError> {
    edit(text, |document| {
        let is_other = |key: Option<&str>| key.and_then(|key| key.parse().ok()).is_none_or(|key| !keys.contains(&key));
        match document.get_mut("good_until") {
            Some(Item::ArrayOfTables(tables)) => tables.retain(|it| is_other(it.get("key").and_then(Item::as_str))),
            Some(Item::Value(Value::Array(values))) => {
                values.retain(|it| is_other(it.as_inline_table().and_then(|table| table.get("key")?.as_str())));
            }
            _ => {}
        }
        for GoodUntil { key, commit, ledger } in spared {
            let fields =
                [("key", key.to_string().into()), ("commit", commit.to_string().into()), ("ledger", ids(ledger))];
            push_table(document.entry("good_until").or_insert(Array::new().into()), InlineTable::from_iter(fields));
        }
        Ok(())
    })
}

/// Adds the revocations of the version that `text` is to follow.
pub(super) fn with_revocations_of(text: &str, previous: &Policy) -> Result<String, PolicyError> {
    let own = Policy::parse(text.as_bytes())?;
    let mut all = own.clone();
    all.accumulate_revocations(previous);
    if let Some(GoodUntil { key, .. }) = own.good_until.difference(&all.good_until).next() {
        return Err(PolicyError::new(format!(
            "the key {key} is already revoked outright, so nothing of it can be spared"
        )));
    }
    let keys = Vec::from_iter(all.revoked_keys);
    let text = revoke_accounts(&revoke(text, &keys)?, &Vec::from_iter(all.revoked_accounts))?;
    if own.good_until == all.good_until { Ok(text) } else { spare(&text, &keys, &Vec::from_iter(all.good_until)) }
}

/// Makes it a successor of `previous`.
pub(super) fn stamp(text: &str, previous: Digest, proposed: &Proposed) -> Result<String, PolicyError> {
    edit(text, |document| {
        let mut fields = InlineTable::from_iter([("at", time_value(proposed.at)?), ("tips", ids(&proposed.tips))]);
        fields.extend((!proposed.ledger.is_empty()).then(|| ("ledger", ids(&proposed.ledger))));
        fields.extend(proposed.checkpoint.map(|commit| ("checkpoint", commit.to_string())));
        fields
            .extend(proposed.quorum.as_ref().map(|it| ("quorum", Value::from_iter(it.iter().map(Digest::to_string)))));
        fields.extend(proposed.revocations.map(|digest| ("revocations", digest.to_string())));
        put(document.as_table_mut(), "previous", previous.to_string().into());
        put(document.as_table_mut(), "proposed", fields.into());
        Ok(())
    })
}

fn time_value(time: Timestamp) -> Result<Value, PolicyError> {
    time.to_string().parse().map_err(PolicyError::new)
}

fn ids(commits: &[GitId]) -> Value {
    commits.iter().map(GitId::to_string).collect()
}

fn edit(text: &str, change: impl FnOnce(&mut DocumentMut) -> Result<(), PolicyError>) -> Result<String, PolicyError> {
    check_draft(text)?;
    let (bom, body) = text.strip_prefix(BOM).map_or(("", text), |body| (BOM, body));
    let mut document: DocumentMut =
        body.replace("\r\n", "\n").parse().map_err(|error: toml_edit::TomlError| PolicyError::new(error.message()))?;
    let before = document.to_string();
    change(&mut document)?;
    let after = document.to_string();
    if after == before {
        return Ok(text.to_owned());
    }
    let edited = format!("{bom}{}", if text.contains("\r\n") { after.replace('\n', "\r\n") } else { after });
    // The line would be one of a text that is never written.
    check_draft(&edited).map_err(|error| PolicyError { line: None, ..error })?;
    Ok(edited)
}

/// A policy is filled in one signer at a time, so it may be unfinished, but never unsound.
fn check_draft(text: &str) -> Result<(), PolicyError> {
    match Policy::parse(text.as_bytes()) {
        Err(error) if !error.unfinished => Err(error),
        _ => Ok(()),
    }
}

fn refuse_revoked(document: &DocumentMut, key: &Key) -> Result<(), PolicyError> {
    let fingerprint = key.fingerprint();
    if parsed::<Fingerprint>(document.get("revoked_keys")).any(|revoked| revoked == fingerprint) {
        return Err(PolicyError::new(format!("the key {fingerprint} is revoked; make a new key")));
    }
    Ok(())
}

/// Without the table, version 0.1.0 would load the policy and ignore the passkey's withdrawals.
fn refuse_foreign_passkey(document: &DocumentMut, key: &Key) -> Result<(), PolicyError> {
    let origin = document.get("passkeys").and_then(|table| table.get("origin")?.as_str()?.parse::<Origin>().ok());
    match origin {
        _ if !key.is_passkey() => Ok(()),
        Some(origin) if key.is_passkey_of(&origin) => Ok(()),
        Some(origin) => Err(PolicyError::new(format!("this passkey was not made at {origin}; make a new one there"))),
        None => Err(PolicyError::new("this key is a passkey; first add a [passkeys] table, with its origin")),
    }
}

fn entry_to_rotate<'a>(
    document: &'a mut DocumentMut,
    identity: &Identity,
    old: Option<&Fingerprint>,
) -> Result<(&'a mut dyn TableLike, Key), PolicyError> {
    let mut matching = Vec::new();
    for entry in entries_of(document, identity) {
        let Some(current) = key_of(entry) else { continue };
        let retired = tables(entry.get_mut("retired_keys")).into_iter().filter_map(|old| key_of(old));
        let mut listed = retired.chain([current.clone()]);
        if old.is_none_or(|old| listed.any(|key| key.fingerprint() == *old)) {
            drop(listed);
            matching.push((entry, current));
        }
    }
    if matching.len() > 1 {
        let keys = list(matching.iter().map(|(_, key)| key.fingerprint()));
        return Err(PolicyError::new(format!("{identity} has several keys; name one with --old: {keys}")));
    }
    matching.pop().ok_or_else(|| match old {
        Some(old) => PolicyError::new(format!("{identity} has no key {old}")),
        None => PolicyError::new(format!("{identity} has no key to replace; use `countersign policy enroll`")),
    })
}

/// The tables of a list, whether written as `[[name]]` or inline.
fn tables(item: Option<&mut Item>) -> Vec<&mut dyn TableLike> {
    match item {
        Some(Item::ArrayOfTables(tables)) => tables.iter_mut().map(|table| table as &mut dyn TableLike).collect(),
        Some(Item::Value(Value::Array(values))) => {
            values.iter_mut().filter_map(Value::as_inline_table_mut).map(|table| table as &mut dyn TableLike).collect()
        }
        _ => Vec::new(),
    }
}

fn entries_of<'a>(document: &'a mut DocumentMut, identity: &Identity) -> Vec<&'a mut dyn TableLike> {
    let mut entries = tables(document.get_mut("signers"));
    entries
        .retain(|entry| entry.get("identity").and_then(|name| name.as_str()?.parse().ok()).as_ref() == Some(identity));
    entries
}

fn key_text(entry: &dyn TableLike) -> &str {
    entry.get("public_key").and_then(Item::as_str).unwrap_or_default()
}

fn key_of(entry: &dyn TableLike) -> Option<Key> {
    key_text(entry).parse().ok()
}

fn revoked_accounts(document: &DocumentMut) -> BTreeSet<AccountId> {
    document.get("revoked_accounts").and_then(Item::as_array).into_iter().flatten().filter_map(account_in).collect()
}

fn account_in(value: &Value) -> Option<AccountId> {
    value.as_integer().map(|id| id.to_string()).or_else(|| value.as_str().map(str::to_owned))?.parse().ok()
}

fn account_value(account: AccountId) -> Result<Value, PolicyError> {
    account.to_string().parse().map_err(|_| PolicyError::new(format!("{account} is too large for an account's id")))
}

fn end_of(entry: &dyn TableLike) -> Option<Timestamp> {
    let end = entry.get("valid_until")?;
    end.as_str().map(str::to_owned).or_else(|| end.as_datetime().map(ToString::to_string))?.parse().ok()
}

fn parsed<T: std::str::FromStr>(strings: Option<&Item>) -> impl Iterator<Item = T> {
    strings.and_then(Item::as_array).into_iter().flatten().filter_map(|value| value.as_str()?.parse().ok())
}

fn role_list(roles: &BTreeSet<Role>) -> Array {
    roles.iter().map(Role::to_string).collect()
}

/// Replaces a value, and keeps the comments around it.
fn set(entry: &mut dyn TableLike, name: &str, new: impl Into<Value>) {
    if let Some(value) = entry.get_mut(name).and_then(Item::as_value_mut) {
        let decor = value.decor().clone();
        *value = new.into();
        *value.decor_mut() = decor;
    }
}

/// Like [`set`], but it adds the value if there is none.
fn put(entry: &mut dyn TableLike, name: &str, new: Value) {
    if entry.get(name).is_some_and(Item::is_value) {
        set(entry, name, new);
    } else {
        entry.remove(name);
        entry.insert(name, new.into());
    }
}

fn push_table(list: &mut Item, table: InlineTable) {
    match list {
        Item::ArrayOfTables(tables) => tables.push(table.into_table()),
        item => push(item, table),
    }
}

/// Adds a value on a line of its own, below any comment on the value before it.
fn push(list: &mut Item, value: impl Into<Value>) {
    let Some(array) = list.as_array_mut() else { return };
    let mut gap = array.trailing().as_str().unwrap_or_default().to_owned();
    if let Some(last) = array.iter_mut().last() {
        gap.insert_str(0, last.decor().suffix().and_then(|suffix| suffix.as_str()).unwrap_or_default());
        last.decor_mut().set_suffix("");
    }
    array.push_formatted(value.into().decorated(format!("{}\n  ", gap.trim_end()), ""));
    array.set_trailing_comma(true);
    array.set_trailing("\n");
}

fn append_signer(document: &mut DocumentMut, fields: [(&str, Value); 3]) {
    if let Some(inline) = document.get_mut("signers").filter(|signers| signers.is_array()) {
        return push(inline, InlineTable::from_iter(fields));
    }
    // As text at the very end, so that the file's last comments stay with what they are about.
    let mut end = document.trailing().as_str().unwrap_or_default().to_owned();
    if !end.is_empty() && !end.ends_with('\n') {
        end.push('\n');
    }
    end.push_str("\n[[signers]]\n");
    end.extend(fields.map(|(name, value)| format!("{name} = {value}\n")));
    document.set_trailing(end);
}
