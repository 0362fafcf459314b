//! What the owner is told when a server's offer changes under its prices, or cannot be listed
//! whole.
//!
//! The window, the tray, `status` and `doctor` all show these same warnings.

use tollbar_pricing::{Item, SchemaChange};
use tollbar_sale::{Sales, Server};

use super::{CatalogWarning, CatalogWarningKind};
use crate::setup::Setup;

/// How many items a warning names.
const MOST_NAMED: usize = 3;

/// They are read from the catalog, so they cost no work on schemas.
pub fn catalog_warnings(setup: &Setup, sales: &Sales) -> Vec<CatalogWarning> {
    let catalog = sales.catalog();
    let servers = setup
        .servers()
        .filter_map(|(server, _)| catalog.servers.get(&server.name));
    servers
        .flat_map(|server| [paused(server), unlisted(server), changed(server)])
        .flatten()
        .collect()
}

impl CatalogWarning {
    /// Such as `paused/docs`.
    pub(crate) fn subject(&self) -> String {
        let kind = match self.kind {
            CatalogWarningKind::Paused => "paused",
            CatalogWarningKind::Changed => "changed",
            CatalogWarningKind::Unlisted => "unlisted",
        };
        format!("{kind}/{}", self.server)
    }
}

fn paused(server: &Server) -> Option<CatalogWarning> {
    let name = &server.terms.name;
    let changes: Vec<_> = server
        .schema_changes
        .iter()
        .filter(|(_, change)| change.is_paused)
        .collect();
    let (first, _) = changes.first()?;
    let (title, lead) = match changes.len() {
        1 => (
            format!("{:.80} on {name} is paused", first.name),
            "It is not sold, because its plan no longer fits it.",
        ),
        count => (
            format!("{count} items on {name} are paused"),
            "They are not sold, because their plans no longer fit.",
        ),
    };
    Some(CatalogWarning {
        server: name.clone(),
        kind: CatalogWarningKind::Paused,
        title,
        text: with_details(lead, &changes),
        next_step: format!(
            "Mend the plan with `tollbar price set` or `tollbar price remove-rule`. See `tollbar price list {name}`."
        ),
        item: Some(first.clone()),
    })
}

fn changed(server: &Server) -> Option<CatalogWarning> {
    let name = &server.terms.name;
    let mut changes: Vec<_> = server
        .schema_changes
        .iter()
        .filter(|(_, change)| !change.is_paused)
        .collect();
    // A changed default changes what some calls cost, so it is named first.
    changes.sort_by_key(|(_, change)| change.detail.is_empty());
    let (first, _) = changes.first()?;
    let (title, lead) = match changes.len() {
        1 => (
            format!("{:.80} on {name} has changed", first.name),
            "It is still on sale under the same plan.",
        ),
        count => (
            format!("{count} items on {name} have changed"),
            "They are still on sale under the same plans.",
        ),
    };
    Some(CatalogWarning {
        server: name.clone(),
        kind: CatalogWarningKind::Changed,
        title,
        text: with_details(lead, &changes),
        next_step: format!(
            "Check the prices in `tollbar price list {name}`, then run `tollbar price accept {name}`."
        ),
        item: Some(first.clone()),
    })
}

fn with_details(lead: &str, changes: &[&(Item, SchemaChange)]) -> String {
    let mut sentences = vec![lead.to_owned()];
    for (item, SchemaChange { detail, .. }) in changes.iter().take(MOST_NAMED) {
        match changes.len() {
            _ if detail.is_empty() => {}
            1 => sentences.push(detail.clone()),
            _ => sentences.push(format!("{:.80}: {detail}", item.name)),
        }
    }
    sentences.join(" ")
}

fn unlisted(server: &Server) -> Option<CatalogWarning> {
    let name = &server.terms.name;
    let failures = server.upstream.status().catalog.failed_lists.clone();
    if failures.is_empty() {
        return None;
    }
    let lists: Vec<&str> = failures.iter().map(|failure| failure.list.noun()).collect();
    let causes: Vec<String> = failures
        .iter()
        .map(|failure| format!("{}: {}.", failure.list.method(), failure.cause))
        .collect();
    Some(CatalogWarning {
        server: name.clone(),
        kind: CatalogWarningKind::Unlisted,
        title: format!("{name} did not list its {}", lists.join(" or its ")),
        text: format!(
            "Whatever it has listed can be sold, and Tollbar keeps asking for the rest. {}",
            causes.join(" ")
        ),
        next_step: format!("Look in `tollbar server logs {name}`."),
        item: None,
    })
}
