//! How confined a server is, and what its owner has agreed to.
//!
//! Every change to a server's source, grants or publishing goes through [`decide`]. So none can leave a
//! published server below the level that was agreed. A start holds it to that level too.

mod cautions;
pub mod grants;
mod mending;
mod notices;
pub mod types;
mod wording;

use std::collections::BTreeSet;
use std::net::IpAddr;
use std::time::Duration;

use tollbar_confine::{
    Level, OffLimits, is_container, is_local_name, is_public, own_networks, propose, support,
};
use url::{Host, Url};

use crate::error::{Error, ErrorCode, ErrorField};
use crate::settings::{
    ConfinementSettings, Grant, Secrets, ServerKind, ServerSettings, SourceFindings, Stored,
    StoredLevel,
};

pub use mending::{Attempt, explain_failure, is_below_agreed};
pub use notices::{notices, refusals};
pub use types::*;

const LOOKUP_WAIT: Duration = Duration::from_secs(3);

/// The confinement that `server` has after `edit`. It is refused if that needs a consent which `edit` lacks.
pub async fn decide(
    server: &ServerSettings,
    secrets: &Secrets,
    edit: &ConfinementEdit,
    off_limits: &OffLimits,
) -> Result<ConfinementSettings, Error> {
    let mut confinement = edited(server, secrets, edit, off_limits).await?;
    if *edit != ConfinementEdit::default() {
        confinement.is_unreviewed = false;
    }
    if !server.is_published() {
        return Ok(confinement);
    }

    let reach = reach(&confinement).await;
    let is_turned_off = server.confinement.is_on && !confinement.is_on;
    let was_agreed = reach.level >= server.confinement.agreed.into() && !is_turned_off;
    let is_accepted = edit.accept.is_some_and(|least| reach.level >= least);
    if reach.needs_consent && !was_agreed && !is_accepted {
        return Err(needs_consent(&server.name, &reach));
    }
    confinement.agreed = level_to_keep(&reach);
    confinement.has_consent = reach.needs_consent && (is_accepted || confinement.has_consent);
    // Only a level that the upgrade measured, and that the owner has had no say in, is measured again.
    confinement.is_provisional &= edit.accept.is_none() && server.confinement.findings.is_some();
    Ok(confinement)
}

/// As [`decide`], but with no regard to consent.
pub async fn edited(
    server: &ServerSettings,
    secrets: &Secrets,
    edit: &ConfinementEdit,
    off_limits: &OffLimits,
) -> Result<ConfinementSettings, Error> {
    let mut confinement = server.confinement.clone();
    let is_turned_on = !confinement.is_on && edit.confine == Some(true);
    let needs_findings =
        confinement.is_on || server.is_published() || *edit != ConfinementEdit::default();
    if is_turned_on || needs_findings && confinement.findings.is_none() {
        confinement.findings = Some(examine(server, secrets, off_limits).await?);
    }
    grants::apply(edit, &mut confinement, off_limits)?;
    Ok(confinement)
}

/// What a server with this confinement would get if it started now.
pub async fn reach(confinement: &ConfinementSettings) -> Reach {
    if !confinement.has_sandbox() {
        return wording::reach_at(confinement, Level::None, None);
    }
    let support = support().await;
    wording::reach_at(confinement, support.level, support.reason)
}

/// A public server needs no consent, so it carries none over to a later source that does.
fn level_to_keep(reach: &Reach) -> StoredLevel {
    if reach.needs_consent {
        reach.level.into()
    } else {
        StoredLevel::Full
    }
}

fn needs_consent(name: &str, reach: &Reach) -> Error {
    let message = format!(
        "{name} would be on sale without full confinement. {}",
        reach.shortfall()
    );
    let next_step = "Nothing was changed. To accept that, add --unconfined.";
    Error {
        field: Some(ErrorField::Consent { level: reach.level }),
        ..Error::new(ErrorCode::NeedsConsent, message, next_step)
    }
}

/// Confines the servers that an older Tollbar published, at the best level that each can get.
pub async fn upgrade(stored: &mut Stored, off_limits: &OffLimits) {
    let servers = stored.settings.servers.iter_mut();
    for server in servers.filter(|server| server.is_published()) {
        let mut confinement = server.confinement.clone();
        if confinement == ConfinementSettings::default() {
            confinement.is_on = true;
            confinement.is_provisional = true;
            confinement.is_unreviewed = true;
        }
        if !confinement.is_provisional {
            continue;
        }
        if confinement.findings.is_none() {
            // A command that is missing cannot start either, which the owner is told.
            confinement.findings = examine(server, &stored.secrets, off_limits).await.ok();
        }
        confinement.agreed = level_to_keep(&reach(&confinement).await);
        stored.is_upgrade_unsaved |= confinement != server.confinement;
        server.confinement = confinement;
    }
}

async fn examine(
    server: &ServerSettings,
    secrets: &Secrets,
    off_limits: &OffLimits,
) -> Result<SourceFindings, Error> {
    let without_grants = |kind| SourceFindings {
        kind,
        proposed: BTreeSet::new(),
    };
    let Some(launch) = server.launch(secrets) else {
        let url = server.endpoint(secrets).map(|endpoint| endpoint.url);
        return Ok(if is_public_url(&url.unwrap_or_default()).await {
            without_grants(ServerKind::PublicUrl)
        } else {
            without_grants(ServerKind::LocalUrl)
        });
    };
    let invocation = launch.resolve().await?;
    if is_container(&invocation) {
        return Ok(without_grants(ServerKind::Container));
    }
    let off_limits = off_limits.clone();
    let proposing = tokio::task::spawn_blocking(move || propose(&invocation, &off_limits));
    let grants = proposing
        .await
        .map_err(|error| Error::new(ErrorCode::Internal, error, ""))?;
    let read = grants.read.into_iter().map(Grant::Read);
    let write = grants.write.into_iter().map(Grant::Write);
    let hosts = grants.hosts.into_iter().map(Grant::Host);
    Ok(SourceFindings {
        kind: ServerKind::Process,
        proposed: read.chain(write).chain(hosts).collect(),
    })
}

/// A name that only a proxy can resolve is judged by its spelling.
async fn is_public_url(url: &str) -> bool {
    let Ok(url) = Url::parse(url) else {
        return false;
    };
    let own_networks = own_networks().unwrap_or_default();
    let is_public = |address| is_public(address, &own_networks);
    let name = match url.host() {
        Some(Host::Domain(name)) => name.trim_end_matches('.'),
        Some(Host::Ipv4(address)) => return is_public(IpAddr::V4(address)),
        Some(Host::Ipv6(address)) => return is_public(IpAddr::V6(address)),
        None => return false,
    };
    if is_local_name(name) {
        return false;
    }
    match tokio::time::timeout(LOOKUP_WAIT, tokio::net::lookup_host((name, 0))).await {
        Ok(Ok(mut found)) => found.all(|address| is_public(address.ip())),
        _ => true,
    }
}
