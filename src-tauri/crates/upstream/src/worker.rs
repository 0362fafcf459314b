//! One process or remote session of a server, from its start to its end.

use std::sync::Arc;

use tokio::sync::Mutex;
use tokio::time::timeout;
use tollbar_mcp::headers::{self, Mirror};
use tollbar_mcp::{LogLevel, Object, Revision, translate};

use crate::confinement::Confined;
use crate::connection::{Connection, Notice, Request, Terms};
use crate::handshake::{self, Handshake, Profile};
use crate::supervisor::Shared;
use crate::tenants::BuyerFolders;
use crate::transport::{Transport, shown};
use crate::watches::{Update, Watching};
use crate::{Failure, Isolation, LaunchError, Tenant};

const PING_TIMEOUT: std::time::Duration = std::time::Duration::from_secs(5);

pub struct Worker {
    pub connection: Arc<Connection>,
    pub handshake: Handshake,
    pub watching: Watching,
    has_headers: bool,
    /// The lowest level of log messages that it has been asked for.
    log_level: Mutex<Option<LogLevel>>,
}

/// What a worker is for.
#[derive(Clone, Copy)]
pub enum Role<'a> {
    /// It lists what the server offers, and takes every call of a shared server.
    Main,
    /// It takes one call at a time.
    Exclusive,
    Buyer(&'a Tenant),
}

/// Adds what a stateless server needs on every request.
pub fn for_revision<'a>(
    mut request: Request<'a>,
    revision: Revision,
    has_headers: bool,
    mirrors: &[Mirror],
) -> Request<'a> {
    let (abilities, log_level) = request
        .audience
        .as_ref()
        .map(|audience| (audience.client.abilities, audience.client.log_level))
        .unwrap_or_default();
    translate::request_meta(revision, abilities, log_level, &mut request.meta);
    if revision.is_stateless() && has_headers {
        let expected = headers::expected(request.method, &request.params, mirrors).into_iter();
        request.headers = expected
            .filter_map(|(name, text)| Some((name.into(), headers::encode(&text?).into())))
            .collect();
        request
            .headers
            .push((headers::REVISION.into(), revision.as_str().into()));
    }
    request
}

impl Worker {
    pub async fn request(
        &self,
        request: Request<'_>,
        mirrors: &[Mirror],
    ) -> Result<String, Failure> {
        self.connection
            .request(for_revision(
                request,
                self.handshake.revision,
                self.has_headers,
                mirrors,
            ))
            .await
    }

    /// Starts a worker and runs `work` with it until either ends, or until `stop` resolves. Then ends
    /// the worker, and tells why it ended.
    pub async fn run(
        shared: &Arc<Shared>,
        role: Role<'_>,
        profile: Profile,
        stop: impl Future<Output = ()>,
        work: impl AsyncFnOnce(Arc<Worker>) -> Result<(), Failure>,
    ) -> LaunchError {
        let started_ms = crate::now_ms();
        let (mut transport, connection, folders) = match open(shared, role).await {
            Ok(opened) => opened,
            Err(error) => return error,
        };
        let http = transport.http.clone();
        let sandbox = transport.sandbox();
        let listening = transport.listening();
        let patience = shared.target.patience();
        let tenant = if let Role::Buyer(tenant) = role {
            Some(tenant.id.clone())
        } else {
            None
        };
        let mut has_started = false;
        let attend = async {
            let shaken = timeout(patience, async {
                listening.await;
                handshake::shake_hands(&connection, http.as_ref(), profile).await
            });
            let handshake = shaken.await.map_err(|_| Failure::TimedOut(patience))??;
            has_started = true;
            let watching = Watching::new(tenant, !matches!(role, Role::Exclusive));
            let worker = Arc::new(Worker {
                connection: connection.clone(),
                handshake,
                watching,
                has_headers: http.is_some(),
                log_level: Mutex::default(),
            });
            tokio::select! {
                worked = work(worker.clone()) => worked,
                never = worker.keep_watching(&shared.watches) => match never {},
            }
        };
        let failure = tokio::select! {
            biased;
            attended = attend => attended.err(),
            () = transport.ended() => None,
            () = stop => {
                connection.close();
                None
            }
        };
        let complaint = failure.and_then(|failure| match failure {
            Failure::Crashed => None,
            Failure::NotSent(cause) => http.as_ref().map(|http| LaunchError::Unreachable {
                url: shown(http.url()),
                cause,
            }),
            Failure::Status(status) => http.as_ref().map(|http| http.explain(status)),
            Failure::Refused(_) => Some(LaunchError::Refused(format!(
                "{:.300}",
                shared.log.mask(&failure.words_for_owner())
            ))),
            Failure::TimedOut(patience) => Some(LaunchError::Silent {
                patience,
                output: shared.log.tail(),
            }),
            failure => Some(LaunchError::Protocol(shared.log.mask(&failure.to_string()))),
        });
        let exit = transport.end().await;
        // Dropping them deletes the temporary files, which can be many.
        let _ = tokio::task::spawn_blocking(|| drop(folders)).await;
        let ending = complaint.unwrap_or(exit);
        match (&shared.confinement, sandbox) {
            (Some(confinement), Some(sandbox)) if !has_started => {
                confinement.explain(ending, &sandbox, started_ms)
            }
            _ => ending,
        }
    }

    /// Replaces a process that no longer answers at all, and says whether it did.
    pub async fn retire_if_unresponsive(&self) -> bool {
        let ping = timeout(
            PING_TIMEOUT,
            self.request(
                Request {
                    method: "ping",
                    ..Request::default()
                },
                &[],
            ),
        )
        .await;
        let is_unresponsive = !matches!(ping, Ok(Ok(_) | Err(Failure::Refused(_) | Failure::Busy)));
        if is_unresponsive {
            self.connection.retire();
        }
        is_unresponsive
    }

    /// Asks for log messages down to a caller's level. Each caller's own level is applied as the messages pass.
    pub async fn log_at(&self, level: LogLevel) {
        if !self.handshake.features.logging || self.handshake.revision.is_stateless() {
            return;
        }
        let mut asked = self.log_level.lock().await;
        if asked.is_none_or(|asked| level < asked) {
            *asked = Some(level);
            let params = Object::default().with("level", serde_json::json!(level).to_string());
            let request = self.request(
                Request {
                    method: "logging/setLevel",
                    params,
                    ..Request::default()
                },
                &[],
            );
            let _ = timeout(std::time::Duration::from_secs(2), request).await;
        }
    }
}

async fn open(
    shared: &Arc<Shared>,
    role: Role<'_>,
) -> Result<(Transport, Arc<Connection>, Option<BuyerFolders>), LaunchError> {
    let target = &shared.target;
    let tenant = if let Role::Buyer(tenant) = role {
        Some(tenant)
    } else {
        None
    };
    let mut launch = target.launch.clone();
    let mut folders = None;
    if let Some(launch) = launch
        .as_mut()
        .filter(|_| target.isolation == Isolation::PerBuyer)
    {
        folders
            .insert(
                BuyerFolders::prepare(&target.folder, tenant, target.is_buyer.clone())
                    .await
                    .map_err(|error| LaunchError::Folder(error.to_string()))?,
            )
            .apply_to(launch);
    }

    let mut confined = shared.confinement.as_ref().map(Confined::new);
    if let (Some(confined), Some(folders)) = (&mut confined, &folders) {
        confined.own_folders = folders.writable();
        confined.buyer_folder = tenant.map(|_| folders.root());
    }

    let list_changed = shared.list_changed.clone();
    let updates = shared.watches.updates();
    let tenant = tenant.map(|tenant| tenant.id.clone());
    let on_notice = Box::new(move |notice| match notice {
        Notice::ListChanged => list_changed.notify_one(),
        Notice::ResourceUpdated(uri) => {
            _ = updates.send(Update {
                tenant: tenant.clone(),
                uri,
            })
        }
    });
    let terms = Terms {
        log: shared.log.clone(),
        has_one_buyer: !matches!(role, Role::Main),
        timeout: target.timeout,
        on_notice,
    };
    let (connection, outgoing) = Connection::new(terms);
    let transport = Transport::open(
        launch,
        target.endpoint.as_ref(),
        confined,
        &shared.log,
        connection.clone(),
        outgoing,
    )
    .await?;
    Ok((transport, connection, folders))
}
