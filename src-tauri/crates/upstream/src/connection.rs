//! The multiplexer: many callers share one stream of messages to a server, whatever carries it.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use foldhash::HashMap;
use parking_lot::Mutex;
use tokio::sync::{Notify, OwnedSemaphorePermit, Semaphore, mpsc, oneshot};
use tokio_util::sync::CancellationToken;
use tollbar_mcp::json::{self, Outline};
use tollbar_mcp::{MAX_REQUEST_BYTES, MAX_RESULT_BYTES, Message, Object, RpcError, message};

use crate::{Failure, Log, LogSource};

const MAX_CALLS_IN_FLIGHT: usize = 4096;
const OUTBOX_BYTES: usize = 2 * MAX_REQUEST_BYTES;
/// Ids are random, so that text which a server prints on a buyer's behalf cannot pose as the reply
/// to someone else's call. They have 14 digits at most, which every JSON library keeps.
const IDS: std::ops::Range<u64> = 1..1 << 46;

pub struct Request<'a> {
    pub method: &'a str,
    /// Without `_meta`.
    pub params: Object<'a>,
    pub meta: Object<'a>,
    /// Takes the params of each progress notice. They are dropped while it is full.
    pub progress: Option<mpsc::Sender<String>>,
}

impl<'a> Request<'a> {
    pub fn new(method: &'a str, params: Object<'a>) -> Request<'a> {
        Request { method, params, meta: Object::default(), progress: None }
    }
}

/// One message for the transport to send. It holds its room in the outbox until it is dropped.
pub(crate) struct Outgoing {
    pub text: String,
    _room: OwnedSemaphorePermit,
}

struct Waiting {
    reply: oneshot::Sender<Result<String, Failure>>,
    progress: Option<mpsc::Sender<String>>,
}

pub(crate) struct Connection {
    /// `None` once the connection has closed.
    waiting: Mutex<Option<HashMap<u64, Waiting>>>,
    outbox: mpsc::UnboundedSender<Outgoing>,
    outbox_room: Arc<Semaphore>,
    log: Arc<Log>,
    closed: CancellationToken,
    pub list_changed: Notify,
    pub has_served: AtomicBool,
}

impl Connection {
    pub fn new(log: Arc<Log>) -> (Arc<Connection>, mpsc::UnboundedReceiver<Outgoing>) {
        let (outbox, outgoing) = mpsc::unbounded_channel();
        let connection = Connection {
            waiting: Mutex::new(Some(HashMap::default())),
            outbox,
            outbox_room: Arc::new(Semaphore::new(OUTBOX_BYTES)),
            log,
            closed: CancellationToken::new(),
            list_changed: Notify::new(),
            has_served: AtomicBool::new(false),
        };
        (Arc::new(connection), outgoing)
    }

    /// Sends a request and returns its raw result. Dropping the future cancels the request.
    pub async fn request(&self, request: Request<'_>) -> Result<String, Failure> {
        let Request { method, mut params, mut meta, progress } = request;
        let wants_progress = progress.is_some();
        let (reply, replied) = oneshot::channel();
        let slot = self.register(Waiting { reply, progress })?;
        let id = slot.id.to_string();
        if wants_progress {
            meta.set("progressToken", id.clone());
        }
        if !meta.is_empty() {
            params.set("_meta", meta.to_json());
        }
        let text = message::request(&id, method, &params.to_json());
        let room = self.outbox_room.clone().acquire_many_owned(weight(&text)).await.map_err(|_| Failure::Crashed)?;
        self.outbox.send(Outgoing { text, _room: room }).map_err(|_| Failure::Crashed)?;
        replied.await.unwrap_or(Err(Failure::Crashed))
    }

    pub fn notify(&self, method: &str, params: &str) {
        self.send_if_room(message::notification(method, params));
    }

    fn send_if_room(&self, text: String) {
        if let Ok(room) = self.outbox_room.clone().try_acquire_many_owned(weight(&text)) {
            let _ = self.outbox.send(Outgoing { text, _room: room });
        }
    }

    fn register(&self, caller: Waiting) -> Result<Slot<'_>, Failure> {
        let mut waiting = self.waiting.lock();
        let waiting = waiting.as_mut().ok_or(Failure::NotRunning)?;
        if waiting.len() >= MAX_CALLS_IN_FLIGHT {
            return Err(Failure::Busy);
        }
        let mut id = rand::random_range(IDS);
        while waiting.contains_key(&id) {
            id = rand::random_range(IDS);
        }
        waiting.insert(id, caller);
        Ok(Slot { connection: self, id })
    }

    fn take(&self, id: u64) -> Option<Waiting> {
        self.waiting.lock().as_mut()?.remove(&id)
    }

    pub fn is_open(&self) -> bool {
        !self.closed.is_cancelled()
    }

    pub async fn closed(&self) {
        self.closed.cancelled().await;
    }

    /// Fails every call that is waiting, and refuses new ones.
    pub fn close(&self) {
        self.closed.cancel();
        self.waiting.lock().take();
        self.outbox_room.close();
    }

    /// Takes one line that the server printed.
    pub fn receive(&self, line: &str) {
        let Err(reason) = self.receive_message(line) else { return };
        // A server that prints without a line break runs its own text into its next message.
        let starts = [r#"{"jsonrpc""#, r#"{"result""#, r#"{"id""#].map(|start| line.find(start).filter(|at| *at > 0));
        let start = starts.into_iter().flatten().find(|at| self.receive_message(&line[*at..]).is_ok());
        if start.is_none() {
            let mut outline = Outline::default();
            outline.feed(line.as_bytes());
            self.fail_outlined(&outline, Failure::Unreadable(reason));
        }
        self.log.write(LogSource::Stdout, &line[..start.unwrap_or(line.len())]);
    }

    /// Fails the one call whose reply could not be taken in, if the outline tells which.
    pub fn fail_outlined(&self, outline: &Outline, failure: Failure) {
        if let Ok(Message::Response { id, .. }) = Message::parse(&outline.text()) {
            self.answer(&id, Err(failure));
        }
    }

    fn receive_message(&self, text: &str) -> Result<(), String> {
        let text = json::compact(text).map_err(|error| error.to_string())?;
        match Message::parse(&text).map_err(|_| "it is not valid JSON")? {
            Message::Response { id, outcome: Ok(result) } if result.len() > MAX_RESULT_BYTES => {
                self.answer(&id, Err(Failure::TooLarge));
            }
            Message::Response { id, outcome } => {
                self.answer(&id, outcome.map(String::from).map_err(|error| Failure::Refused(error.into())));
            }
            Message::Request { id, method, .. } if method == "ping" => self.send_if_room(message::result(&id, "{}")),
            // Nothing says which buyer a shared server's own request is meant for.
            Message::Request { id, method, .. } => {
                self.send_if_room(message::error(&id, &RpcError::method_not_found(&method).to_json()));
            }
            Message::Notification { method, params } => match &*method {
                "notifications/progress" => self.relay_progress(&params),
                "notifications/tools/list_changed" => self.list_changed.notify_one(),
                "notifications/message" => self.log.write(LogSource::Stdout, &params),
                _ => {}
            },
        }
        Ok(())
    }

    fn answer(&self, id: &str, outcome: Result<String, Failure>) {
        if let Some(caller) = own_id(id).and_then(|id| self.take(id)) {
            let _ = caller.reply.send(outcome);
        }
    }

    fn relay_progress(&self, params: &str) {
        let id = Object::parse(params).ok().and_then(|params| own_id(params.get("progressToken")?));
        let progress = id.and_then(|id| self.waiting.lock().as_ref()?.get(&id)?.progress.clone());
        if let Some(progress) = progress {
            let _ = progress.try_send(params.to_owned());
        }
    }

    pub fn mark_served(&self) {
        self.has_served.store(true, Ordering::Relaxed);
    }
}

/// Some servers return a numeric id as a string.
fn own_id(raw: &str) -> Option<u64> {
    raw.trim_matches('"').parse().ok()
}

/// Small messages count as 1 KiB, which bounds their number too.
fn weight(text: &str) -> u32 {
    text.len().clamp(1024, OUTBOX_BYTES) as u32
}

/// A caller's place among those waiting. If it is dropped unanswered, the server is told.
struct Slot<'a> {
    connection: &'a Connection,
    id: u64,
}

impl Drop for Slot<'_> {
    fn drop(&mut self) {
        if self.connection.take(self.id).is_some() {
            self.connection.notify("notifications/cancelled", &format!(r#"{{"requestId":{}}}"#, self.id));
        }
    }
}
