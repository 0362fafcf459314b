//! Checks the grants that the owner typed, and adds or removes them.

use std::path::PathBuf;

use tollbar_confine::{Destination, OffLimits};

use super::ConfinementEdit;
use crate::error::{Error, ErrorField};
use crate::settings::{ConfinementSettings, Grant};

pub fn apply(
    edit: &ConfinementEdit,
    confinement: &mut ConfinementSettings,
    off_limits: &OffLimits,
) -> Result<(), Error> {
    for typed in &edit.revoke {
        revoke(typed, confinement, off_limits)?;
    }
    let checked = |typed: &str| {
        off_limits
            .check(&path_of(typed, off_limits))
            .map_err(|error| bad_grant(typed, error))
    };
    for typed in &edit.allow_read {
        confinement.allowed.insert(Grant::Read(checked(typed)?));
    }
    for typed in &edit.allow_write {
        confinement.allowed.insert(Grant::Write(checked(typed)?));
    }
    for typed in &edit.allow_hosts {
        let destination: Destination = typed
            .trim()
            .parse()
            .map_err(|error| bad_grant(typed, error))?;
        confinement.allowed.insert(Grant::Host(destination));
    }
    confinement.network = edit.network.map_or(confinement.network, Into::into);
    confinement.is_on = edit.confine.unwrap_or(confinement.is_on);
    Ok(())
}

/// The path need not exist any more.
fn revoke(
    typed: &str,
    confinement: &mut ConfinementSettings,
    off_limits: &OffLimits,
) -> Result<(), Error> {
    let path = path_of(typed, off_limits);
    let canonical = path.canonicalize().ok().filter(|_| path.is_absolute());
    let meanings = [
        Some(Grant::Read(path)),
        canonical.map(Grant::Read),
        typed.trim().parse().ok().map(Grant::Host),
    ];
    let granted = confinement.granted();
    let subject = meanings
        .into_iter()
        .flatten()
        .find(|meant| granted.iter().any(|grant| grant.has_same_subject(meant)))
        .ok_or_else(|| {
            let message = format!(
                "\"{typed:.200}\" is not one of the server's grants. A grant is revoked whole, by its full path or its HOST:PORT."
            );
            bad_grant(typed, message)
        })?;
    confinement
        .allowed
        .retain(|grant| !grant.has_same_subject(&subject));
    confinement.revoked.insert(subject);
    Ok(())
}

/// The window has no shell to fill in `~`.
fn path_of(typed: &str, off_limits: &OffLimits) -> PathBuf {
    let path = PathBuf::from(typed);
    match path.strip_prefix("~") {
        Ok(rest) => off_limits.home.join(rest),
        Err(_) => path,
    }
}

fn bad_grant(typed: &str, reason: impl ToString) -> Error {
    Error {
        field: Some(ErrorField::Grant {
            typed: typed.into(),
        }),
        ..Error::invalid(reason, "Nothing was changed.")
    }
}
