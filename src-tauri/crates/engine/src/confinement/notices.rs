//! What the owner is told about confinement unasked. The window, the tray, `status` and `doctor`
//! all show these.

use std::fmt;
use std::sync::Arc;

use tollbar_confine::Level;
use tollbar_ledger::{DAY_MS, now_ms};
use tollbar_upstream::{LaunchError, State as ServerState, Upstream};

use super::wording::reach_at;
use super::{
    Attempt, ConfinementEdit, ConfinementNotice, ConfinementNoticeKind, RefusedView,
    explain_failure, is_below_agreed,
};
use crate::error::ErrorField;
use crate::settings::{ServerKind, ServerSettings};

/// Failures come first. A server that cannot start has no other notice.
pub fn notices<'a>(
    servers: impl Iterator<Item = (&'a ServerSettings, &'a Arc<Upstream>)>,
) -> Vec<ConfinementNotice> {
    let mut failures = Vec::new();
    let mut refusals = Vec::new();
    let mut upgrades = Vec::new();
    for (server, upstream) in servers {
        if let Some(failure) = blocked(server, upstream) {
            failures.push(failure);
        } else {
            refusals.extend(refused(server, upstream));
            upgrades.extend(upgraded(server));
        }
    }
    [failures, refusals, upgrades].concat()
}

/// Those that the owner has not dismissed, newest first.
pub fn refusals(server: &ServerSettings, upstream: &Upstream) -> Vec<RefusedView> {
    let mut refusals: Vec<RefusedView> = upstream
        .refused()
        .into_iter()
        .filter(|refused| refused.at_ms > server.confinement.dismissed_ms)
        .map(|refused| RefusedView {
            destination: refused.destination.to_string(),
            at_ms: refused.at_ms,
        })
        .collect();
    refusals.sort_by_key(|refused| std::cmp::Reverse(refused.at_ms));
    refusals
}

fn upgraded(server: &ServerSettings) -> Option<ConfinementNotice> {
    let name = &server.name;
    let confinement = &server.confinement;
    if !server.is_published()
        || !confinement.is_unreviewed
        || confinement.kind() == ServerKind::PublicUrl
    {
        return None;
    }
    let support_reason = "This computer can confine no further, and the go-live check says why.";
    let reach = reach_at(
        confinement,
        confinement.agreed.into(),
        Some(support_reason.into()),
    )
    .with_cautions(name, confinement);
    let title = match reach.level {
        Level::Full => format!("{name} is now confined"),
        Level::Files => format!("{name} is now confined, but not fully"),
        Level::None => format!("{name} is on sale unconfined"),
    };
    let mut text = reach.describe();
    let mut next_step = format!("To put this away, run `tollbar server dismiss {name}`.");
    if reach.grants.is_some() {
        text += "\nWhat it stored elsewhere is untouched, and needs a grant.";
        next_step = format!(
            "To grant more, run `tollbar server set {name}` with --allow-read, --allow-write or --allow-host. {next_step}"
        );
    }
    Some(ConfinementNotice {
        server: name.clone(),
        kind: ConfinementNoticeKind::Upgraded,
        title,
        text,
        next_step,
        mend: None,
    })
}

fn blocked(server: &ServerSettings, upstream: &Upstream) -> Option<ConfinementNotice> {
    let status = upstream.status();
    let failure = status
        .problem
        .filter(|_| status.state != ServerState::Running && server.confinement.has_sandbox())?;
    let is_below_agreed = is_below_agreed(&failure);
    let is_of_confinement = matches!(
        failure,
        LaunchError::Denied { .. } | LaunchError::Confinement(_)
    );
    let has_missing_grant = server.confinement.grants().missing().next().is_some();
    // Just after the upgrade, confinement is the likely cause of any failure.
    if !is_of_confinement && !has_missing_grant && !server.confinement.is_unreviewed {
        return None;
    }
    let no_edit = ConfinementEdit::default();
    let error = explain_failure(failure, server, Attempt::Start, &no_edit);
    let mend = match error.field {
        Some(ErrorField::Denied { mend }) => Some((*mend).into()),
        _ => is_below_agreed.then(ConfinementEdit::accepting_any_level),
    };
    Some(ConfinementNotice {
        server: server.name.clone(),
        kind: ConfinementNoticeKind::Blocked,
        title: format!("{} cannot start confined", server.name),
        text: error.message,
        next_step: error.next_step,
        mend,
    })
}

/// It lapses after a day, since buyers can cause any number of refusals.
fn refused(server: &ServerSettings, upstream: &Upstream) -> Option<ConfinementNotice> {
    let name = &server.name;
    let RefusedView { destination, .. } = refusals(server, upstream)
        .into_iter()
        .find(|refused| now_ms() - refused.at_ms < DAY_MS)?;
    let mend = ConfinementEdit {
        allow_hosts: vec![destination.clone()],
        ..ConfinementEdit::default()
    };
    Some(ConfinementNotice {
        server: name.clone(),
        kind: ConfinementNoticeKind::Refused,
        title: format!("{name} was refused {destination}"),
        text: "A buyer may have caused this, by giving a tool that address. \
               Allow it only if the server needs it, since every buyer could then reach it."
            .into(),
        next_step: format!(
            "To allow it, run `{}`. To put this away, run `tollbar server dismiss {name}`.",
            mend.command(name)
        ),
        mend: Some(mend),
    })
}

impl ConfinementNotice {
    /// Such as `confinement-refused/docs`.
    pub(crate) fn subject(&self) -> String {
        let kind = match self.kind {
            ConfinementNoticeKind::Upgraded => "upgraded",
            ConfinementNoticeKind::Blocked => "blocked",
            ConfinementNoticeKind::Refused => "refused",
        };
        format!("confinement-{kind}/{}", self.server)
    }
}

impl fmt::Display for ConfinementNotice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}. {}\n{}", self.title, self.text, self.next_step)
    }
}
