//! The checks of what is published.

use tollbar_ledger::now_ms;
use tollbar_money::Mode;
use tollbar_pricing::Item;
use tollbar_sale::offered;
use tollbar_upstream::State as ServerState;

use super::{Check, CheckState, Doctor, Remedy, confinement};
use crate::error::Error;
use crate::prices::{CatalogWarning, CatalogWarningKind};
use crate::servers::{ServerList, ServerView};
use crate::settings::ServerSettings;
use crate::status::Status;

/// How many failed calls in a row warn, and how many fail the check. A few may be one buyer's mistakes.
const FAILURES_TO_WARN: u32 = 5;
const FAILURES_TO_FAIL: u32 = 20;
/// For how long a crash warns, though the server is running again.
const RECENT_CRASH_MS: i64 = 60 * 60 * 1000;

fn check_of(warning: &CatalogWarning) -> Check {
    let CatalogWarning {
        kind,
        title,
        text,
        next_step,
        ..
    } = warning;
    match kind {
        CatalogWarningKind::Paused => Check::failed(&warning.subject(), title, text, next_step),
        _ => Check::warning(&warning.subject(), title, text, next_step),
    }
}

impl Doctor {
    pub(super) async fn check_servers(
        &self,
        only: Option<&str>,
        status: &Status,
    ) -> Result<Vec<Check>, Error> {
        let mut servers = match only {
            Some(name) => vec![self.servers.view(name).await?],
            None => self.servers.server_list(ServerList {}).await?,
        };
        servers.retain(|server| server.published || only.is_some());
        let mut checks = Vec::new();
        if servers.iter().all(|server| !server.published) {
            let title = only.map_or("No server is published".into(), |name| {
                format!("{name} is not published")
            });
            let check = Check::failed(
                "published",
                title,
                "Nothing is public until you publish it.",
                "Publish it in the window, or with `tollbar publish server NAME`.",
            );
            checks.push(check.fixed_by(Remedy::PublishServer {
                server: only.map(Into::into),
            }));
        }
        let warnings = &status.catalog_warnings;
        for server in &servers {
            let open = || Remedy::OpenServer {
                server: server.name.clone(),
            };
            let ready = self.check_server(server)?;
            checks.push(match ready.state {
                CheckState::Passed => ready,
                _ => ready.fixed_by(open()),
            });
            let confined = self.check_confinement(&server.name).await?;
            checks.push(match confined.state {
                CheckState::Passed => confined,
                _ => confined.fixed_by(open()),
            });
            let notices = status.confinement_notices.iter();
            for notice in notices.filter(|notice| notice.server == server.name) {
                checks.push(confinement::check_of(notice).fixed_by(open()));
            }
            for warning in warnings
                .iter()
                .filter(|warning| warning.server == server.name)
            {
                checks.push(check_of(warning).fixed_by(open()));
            }
        }
        Ok(checks)
    }

    fn check_server(&self, view: &ServerView) -> Result<Check, Error> {
        let setup = self.setup.current();
        let name = &view.name;
        let (server, upstream) = setup.server(name)?;
        let status = upstream.status();
        let on_sale: Vec<_> = offered(&status.catalog)
            .filter(|(item, _)| {
                server
                    .prices
                    .get(item)
                    .is_some_and(|priced| priced.plan.dearest().is_some())
            })
            .collect();

        let items: Vec<&Item> = on_sale.iter().map(|(item, _)| item).collect();
        Ok(self.check_ready(view, server, status.crashed_ms, &items))
    }

    /// Gives the worst that is known of a server.
    fn check_ready(
        &self,
        view: &ServerView,
        server: &ServerSettings,
        crashed_ms: i64,
        on_sale: &[&Item],
    ) -> Check {
        let name = &view.name;
        let id = &format!("server/{name}");
        let review = format!("Look at its prices, or run `tollbar price list {name}`.");
        if !server.enabled || self.listeners.is_serving() && view.state != ServerState::Running {
            let detail = view.problem.as_deref().unwrap_or(match view.state {
                ServerState::Starting => "It is still starting.",
                _ => "It is stopped.",
            });
            let fix = format!("Start it, or see `tollbar server logs {name}`.");
            return Check::failed(id, format!("{name} is not running"), detail, fix);
        }
        if on_sale.is_empty() {
            return Check::failed(
                id,
                format!("{name} sells nothing"),
                "Everything that it offers is hidden.",
                review,
            );
        }
        if let Some(failing) = self.check_failures(id, server, on_sale) {
            return failing;
        }
        if let Some(problem) = view
            .problem
            .as_ref()
            .filter(|_| now_ms() - crashed_ms < RECENT_CRASH_MS)
        {
            let fix = format!("See why in `tollbar server logs {name}`.");
            return Check::warning(
                id,
                format!("{name} crashed within the last hour"),
                problem,
                fix,
            );
        }
        if view.flagged > 0 {
            let detail = format!("New or changed: {}.", view.flagged);
            return Check::warning(id, format!("{name} has tools to review"), detail, review);
        }
        if !self.listeners.is_serving() {
            let fix = "Open the app, or run `tollbar serve`. Then check again.";
            return Check::warning(
                id,
                format!("{name} was not checked"),
                "Tollbar is not running.",
                fix,
            );
        }
        if view.mode == Mode::Test {
            let detail = "It takes play money, and at the public address it answers only keys that you issue.";
            let fix = format!("When nothing else fails, run `tollbar server mode {name} live`.");
            return Check::warning(id, format!("{name} is in test mode"), detail, fix);
        }
        let free = on_sale.len().saturating_sub(view.priced as usize);
        Check::passed(
            id,
            format!("{name} is ready"),
            format!("{} paid, {free} free.", view.priced),
        )
    }

    /// `None` unless the server's latest calls, or those of something that it sells, have all failed.
    fn check_failures(
        &self,
        id: &str,
        server: &ServerSettings,
        on_sale: &[&Item],
    ) -> Option<Check> {
        let name = &server.name;
        let mut failures = self.live_feed.failures_in_a_row(server.mode, server.id);
        failures.retain(|item, _| on_sale.contains(&item));
        let title = format!("Calls to {name} are failing");
        let fix = format!(
            "See why in the feed. One call that succeeds clears this, as by `tollbar try {name} TOOL`."
        );

        let of_server: u32 = failures
            .values()
            .map(|failures| failures.since_any_success)
            .sum();
        let detail = format!("The last {of_server} calls that it ran have all failed.");
        if of_server >= FAILURES_TO_FAIL {
            return Some(Check::failed(id, title, detail, fix));
        }
        if of_server >= FAILURES_TO_WARN {
            return Some(Check::warning(id, title, detail, fix));
        }
        let (item, worst) = failures
            .iter()
            .max_by_key(|(_, failures)| failures.since_own_success)?;
        let detail = format!(
            "The last {} calls of {:.80} have all failed.",
            worst.since_own_success, item.name
        );
        (worst.since_own_success >= FAILURES_TO_WARN)
            .then(|| Check::warning(id, title, detail, fix))
    }
}
