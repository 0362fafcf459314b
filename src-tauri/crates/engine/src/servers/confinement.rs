//! The commands that show a server's confinement, the upgrade's notices in Tollbar's own log, and the
//! masks of granted `.env` files.

use std::sync::Arc;
use std::time::Duration;

use tollbar_ledger::now_ms;

use super::{ServerView, Servers};
use crate::changes::Subscription;
use crate::confinement::{
    self, ConfinementDismiss, ConfinementNoticeKind, GetReach, Reach, notices,
};
use crate::error::Error;

const ENV_FILES_INTERVAL: Duration = Duration::from_secs(1);

impl Servers {
    pub async fn server_reach(&self, input: GetReach) -> Result<Reach, Error> {
        let stored = &self.setup.current().stored;
        let server = stored.settings.server(&input.server)?;
        let edit = input.edit.confining_by_default();
        let off_limits = self.setup.off_limits();
        let edited = confinement::edited(server, &stored.secrets, &edit, off_limits).await?;
        Ok(confinement::reach(&edited)
            .await
            .with_cautions(&server.name, &edited))
    }

    pub async fn confinement_dismiss(
        &self,
        ConfinementDismiss { server }: ConfinementDismiss,
    ) -> Result<ServerView, Error> {
        let _changing = self.changing.lock(&server).await;
        self.edit_server(&server, |server| {
            server.confinement.is_unreviewed = false;
            server.confinement.dismissed_ms = now_ms();
        })
        .await
    }

    /// From now on, the servers that the upgrade confined are held to the levels that they have.
    pub async fn fix_upgraded_levels(&self) {
        let fixed = self.setup.edit(|setup| {
            for server in &mut setup.stored.settings.servers {
                server.confinement.is_provisional &= server.confinement.findings.is_none();
            }
            Ok(())
        });
        if let Err(error) = fixed.await {
            tracing::debug!(code = ?error.code, "the upgrade's levels were not saved");
        }
    }

    pub async fn keep_logging_notices(self: Arc<Self>, mut changes: Subscription) {
        while changes.next().await.is_some() {
            self.log_notices_if(|kind| kind != ConfinementNoticeKind::Upgraded);
        }
    }

    /// The owner may save a new key while a server runs.
    pub async fn keep_masking_env_files(self: Arc<Self>, mut changes: Subscription) {
        loop {
            let setup = self.setup.current();
            let has_files = tokio::task::spawn_blocking(move || setup.mask_env_files()).await;
            tokio::time::sleep(ENV_FILES_INTERVAL).await;
            if matches!(has_files, Ok(false)) && changes.next().await.is_none() {
                return;
            }
        }
    }

    /// For when the servers have been started, so that it is known which of them failed.
    pub fn log_notices(&self) {
        self.log_notices_if(|_| true);
    }

    /// Logs each notice once while it lasts. Buyers can cause refusals, so those are logged only just after the upgrade.
    fn log_notices_if(&self, is_wanted: impl Fn(ConfinementNoticeKind) -> bool) {
        let setup = self.setup.current();
        let is_unreviewed = |name: &str| {
            setup
                .server(name)
                .is_ok_and(|(server, _)| server.confinement.is_unreviewed)
        };
        let mut notices = notices(setup.servers());
        notices.retain(|notice| {
            notice.kind != ConfinementNoticeKind::Refused || is_unreviewed(&notice.server)
        });
        let mut logged = self.logged_notices.lock();
        for notice in &notices {
            if is_wanted(notice.kind) && !logged.contains(&notice.subject()) {
                tracing::warn!("{notice}");
            }
        }
        let wanted = notices.iter().filter(|notice| is_wanted(notice.kind));
        *logged = wanted.map(|notice| notice.subject()).collect();
    }
}
