//! The multiplexer: many callers share one flow of messages to a server, whatever carries it.

use std::sync::Arc;
use std::time::{Duration, Instant};

use foldhash::HashMap;
use parking_lot::Mutex;
use tokio::sync::{OwnedSemaphorePermit, Semaphore, mpsc, oneshot};
use tokio_util::sync::{CancellationToken, DropGuard};
use tollbar_mcp::json::{self, Outline};
use tollbar_mcp::{MAX_REQUEST_BYTES, MAX_RESULT_BYTES, Message, Object, RpcError, message};

use crate::{Audience, Event, Failure, Log, LogSource, Question};

const MAX_CALLS_IN_FLIGHT: usize = 4096;
const OUTBOX_BYTES: usize = 2 * MAX_REQUEST_BYTES;
/// Ids are random, so that text which a server prints on a buyer's behalf cannot pose as the reply
/// to someone else's call. They have 14 digits at most, which every JSON library keeps.
const IDS: std::ops::Range<u64> = 1..1 << 46;

#[derive(Default)]
pub struct Request<'a> {
    pub method: &'a str,
    /// Without `_meta`.
    pub params: Object<'a>,
    pub meta: Object<'a>,
    /// For a transport that has headers.
    pub headers: Vec<(String, String)>,
    /// `None` for Tollbar's own requests.
    pub audience: Option<Audience>,
    /// Once this is cancelled the request is not sent. If it has been sent by then, it runs on.
    pub withdrawn: Option<&'a CancellationToken>,
}

/// One message for the transport to send. It holds its room in the outbox until it is dropped.
pub struct Outgoing {
    pub text: String,
    pub headers: Vec<(String, String)>,
    /// For a request: its id, and a token that is cancelled once nobody waits for its reply.
    pub request: Option<(u64, CancellationToken)>,
    withdrawn: Option<CancellationToken>,
    _room: OwnedSemaphorePermit,
}

/// What a server announces without being asked.
pub enum Notice {
    ListChanged,
    ResourceUpdated(String),
}

struct Waiting {
    reply: oneshot::Sender<Result<String, Failure>>,
    audience: Option<Audience>,
    since: Instant,
}

pub struct Connection {
    waiting: Mutex<HashMap<u64, Waiting>>,
    outbox: mpsc::UnboundedSender<Outgoing>,
    outbox_room: Arc<Semaphore>,
    retired: CancellationToken,
    terms: Terms,
}

pub struct Terms {
    pub log: Arc<Log>,
    /// Whether all calls in flight are one buyer's, so that whatever the server says is meant for that buyer.
    pub has_one_buyer: bool,
    /// How long a call may take.
    pub timeout: Duration,
    pub on_notice: Box<dyn Fn(Notice) + Send + Sync>,
}

impl Connection {
    pub fn new(terms: Terms) -> (Arc<Connection>, mpsc::UnboundedReceiver<Outgoing>) {
        let (outbox, outgoing) = mpsc::unbounded_channel();
        let connection = Connection {
            waiting: Mutex::default(),
            outbox,
            outbox_room: Arc::new(Semaphore::new(OUTBOX_BYTES)),
            retired: CancellationToken::new(),
            terms,
        };
        (Arc::new(connection), outgoing)
    }

    /// Sends a request and returns its raw result. Dropping the future cancels the request.
    pub async fn request(&self, request: Request<'_>) -> Result<String, Failure> {
        let Request {
            method,
            mut params,
            mut meta,
            headers,
            audience,
            withdrawn,
        } = request;
        let wants_progress = audience
            .as_ref()
            .is_some_and(|audience| audience.wants_progress);
        let (reply, replied) = oneshot::channel();
        let mut slot = self.register(Waiting {
            reply,
            audience,
            since: Instant::now(),
        })?;
        let id = slot.id.to_string();
        if wants_progress {
            meta.set("progressToken", id.clone());
        }
        if !meta.is_empty() {
            params.set("_meta", meta.to_json());
        }
        // Room comes first, so that calls waiting for a server that has stopped reading hold no second copy.
        let bytes = params
            .iter()
            .map(|(key, value)| key.len() + value.len())
            .sum();
        let room = self.outbox_room.clone().acquire_many_owned(weight(bytes));
        let room = unless_withdrawn(withdrawn, room)
            .await?
            .map_err(|_| closed())?;
        let text = message::request(&id, method, &params.to_json());
        let abandoned = CancellationToken::new();
        let request = Some((slot.id, abandoned.clone()));
        let outgoing = Outgoing {
            text,
            headers,
            request,
            withdrawn: withdrawn.cloned(),
            _room: room,
        };
        self.outbox.send(outgoing).map_err(|_| closed())?;
        // Cancelling a handshake is not allowed, and can upset a server that ignored it.
        slot.sent = Some((
            abandoned.drop_guard(),
            !matches!(method, "initialize" | "server/discover"),
        ));
        replied.await.unwrap_or(Err(Failure::Crashed))
    }

    /// A transport asks this just before it sends a message. A request that has timed out or been withdrawn
    /// in the outbox must not run now, for nobody.
    pub fn is_still_wanted(&self, message: &Outgoing) -> bool {
        let Some((id, abandoned)) = &message.request else {
            return true;
        };
        if message
            .withdrawn
            .as_ref()
            .is_some_and(CancellationToken::is_cancelled)
        {
            self.settle(*id, Err(Failure::Withdrawn));
            return false;
        }
        !abandoned.is_cancelled()
    }

    pub fn notify(&self, method: &str, params: &str) {
        self.send_if_room(message::notification(method, params));
    }

    fn send_if_room(&self, text: String) {
        if let Ok(room) = self
            .outbox_room
            .clone()
            .try_acquire_many_owned(weight(text.len()))
        {
            let _ = self.outbox.send(Outgoing {
                text,
                headers: Vec::new(),
                request: None,
                withdrawn: None,
                _room: room,
            });
        }
    }

    fn register(&self, caller: Waiting) -> Result<Slot<'_>, Failure> {
        let mut waiting = self.waiting.lock();
        if !self.is_open() {
            return Err(closed());
        }
        if waiting.len() >= MAX_CALLS_IN_FLIGHT {
            return Err(Failure::Busy);
        }
        let mut id = rand::random_range(IDS);
        while waiting.contains_key(&id) {
            id = rand::random_range(IDS);
        }
        waiting.insert(id, caller);
        Ok(Slot {
            connection: self,
            id,
            sent: None,
        })
    }

    pub fn log(&self) -> &Log {
        &self.terms.log
    }

    pub fn is_open(&self) -> bool {
        !self.retired.is_cancelled()
    }

    pub async fn retired(&self) {
        self.retired.cancelled().await;
    }

    /// Refuses new calls. Those in flight may still be answered.
    pub fn retire(&self) {
        self.retired.cancel();
        self.outbox_room.close();
    }

    /// Refuses new calls, and fails those in flight.
    pub fn close(&self) {
        self.retire();
        self.waiting.lock().clear();
    }

    /// Ends a call, if it is still waiting.
    pub fn settle(&self, id: u64, outcome: Result<String, Failure>) {
        if let Some(caller) = self.waiting.lock().remove(&id) {
            let _ = caller.reply.send(outcome);
        }
    }

    pub fn is_waiting(&self, id: u64) -> bool {
        self.waiting.lock().contains_key(&id)
    }

    /// Takes one line from the server. `origin` is the request whose own stream carried it.
    pub fn receive(self: &Arc<Self>, line: &str, origin: Option<u64>) {
        let Err(reason) = self.receive_message(line, origin) else {
            return;
        };
        // A server that prints without a line break runs its own text into its next message.
        let starts = [r#"{"jsonrpc""#, r#"{"result""#, r#"{"id""#]
            .map(|start| line.find(start).filter(|at| *at > 0));
        let start = starts
            .into_iter()
            .flatten()
            .find(|at| self.receive_message(&line[*at..], origin).is_ok());
        if start.is_none() && (line.starts_with('{') || origin.is_some()) {
            let mut outline = Outline::default();
            outline.feed(line.as_bytes());
            self.fail_outlined(&outline, Failure::Unreadable(reason));
        }
        self.log()
            .write(LogSource::Stdout, &line[..start.unwrap_or(line.len())]);
    }

    /// Fails the one call whose reply could not be taken in, if the outline tells which.
    pub fn fail_outlined(&self, outline: &Outline, failure: Failure) {
        if let Ok(Message::Response { id, .. }) = Message::parse(&outline.text())
            && let Some(id) = own_id(&id)
        {
            self.settle(id, Err(failure));
        }
    }

    fn receive_message(self: &Arc<Self>, text: &str, origin: Option<u64>) -> Result<(), String> {
        let text = json::compact(text).map_err(|error| error.to_string())?;
        match Message::parse(&text).map_err(|_| "it is not valid JSON")? {
            Message::Response { id, outcome } => {
                let outcome = match outcome {
                    Ok(result) if result.len() > MAX_RESULT_BYTES => Err(Failure::TooLarge),
                    outcome => outcome
                        .map(String::from)
                        .map_err(|error| Failure::Refused(error.into())),
                };
                own_id(&id)
                    .into_iter()
                    .zip([outcome])
                    .for_each(|(id, outcome)| self.settle(id, outcome));
            }
            Message::Request { id, method, .. } if method == "ping" => {
                self.send_if_room(message::result(&id, "{}"))
            }
            Message::Request { id, method, params } => {
                let question = Question {
                    key: "input".into(),
                    method: method.clone(),
                    params: params.into(),
                };
                if self
                    .relay_question(id.to_string(), question, origin)
                    .is_none()
                {
                    self.send_if_room(message::error(
                        &id,
                        &RpcError::method_not_found(&method).to_json(),
                    ));
                }
            }
            Message::Notification { method, params } => {
                _ = self.relay_notification(&method, &params, origin)
            }
        }
        Ok(())
    }

    /// The call that something which names none can be tied to, and its audience. Among one buyer's
    /// calls it is the newest that can take it.
    fn attribute(
        &self,
        origin: Option<u64>,
        can_take: impl Fn(&Audience) -> bool,
    ) -> Option<(u64, Audience)> {
        let waiting = self.waiting.lock();
        let fits = |call: &Waiting| {
            call.audience
                .as_ref()
                .is_some_and(|audience| audience.events.is_some() && can_take(audience))
        };
        let (id, call) = match origin {
            Some(id) => waiting.get_key_value(&id).filter(|(_, call)| fits(call))?,
            None if self.terms.has_one_buyer => waiting
                .iter()
                .filter(|(_, call)| fits(call))
                .max_by_key(|(_, call)| call.since)?,
            None => return None,
        };
        Some((*id, call.audience.clone()?))
    }

    fn relay_question(
        self: &Arc<Self>,
        id: String,
        question: Question,
        origin: Option<u64>,
    ) -> Option<()> {
        let (call, audience) = self.attribute(origin, |audience| {
            audience.missing_for(&question).is_none() && question.method != "roots/list"
        })?;
        let answered = audience.ask(vec![question], self.terms.timeout).ok()?;
        let connection = self.clone();
        tokio::spawn(async move {
            let answer = answered
                .await
                .ok()
                .and_then(|answers| answers.into_iter().find(|(key, _)| key == "input"));
            match answer {
                Some((_, Ok(result))) => connection.send_if_room(message::result(&id, &result)),
                Some((_, Err(error))) => connection.send_if_room(message::error(&id, &error)),
                // The call ends first, so that nothing which the server makes of the error is sold.
                None => {
                    connection.settle(call, Err(Failure::Unanswered));
                    let error = RpcError::new(
                        tollbar_mcp::ErrorCode::INTERNAL_ERROR,
                        "The caller did not answer.",
                    );
                    connection.send_if_room(message::error(&id, &error.to_json()));
                }
            }
        });
        Some(())
    }

    fn relay_notification(&self, method: &str, raw: &str, origin: Option<u64>) -> Option<()> {
        let params = Object::parse(raw).ok()?;
        match method {
            "notifications/progress" => {
                let call = own_id(params.get("progressToken")?)?;
                self.attribute(Some(call), |audience| audience.wants_progress)
                    .map(|(_, audience)| audience.tell(Event::Progress, raw))
            }
            "notifications/message" => {
                self.log().write(LogSource::Stdout, raw);
                let (_, audience) =
                    self.attribute(origin, |audience| audience.wants_log(&params))?;
                audience.tell(Event::Log, raw);
                Some(())
            }
            "notifications/resources/updated" => params
                .text("uri")
                .map(|uri| (self.terms.on_notice)(Notice::ResourceUpdated(uri.into()))),
            _ => method
                .ends_with("/list_changed")
                .then(|| (self.terms.on_notice)(Notice::ListChanged)),
        }
    }
}

/// Waits for something that a request needs before it can be sent.
pub async fn unless_withdrawn<T>(
    withdrawn: Option<&CancellationToken>,
    wait: impl Future<Output = T>,
) -> Result<T, Failure> {
    match withdrawn {
        Some(withdrawn) => withdrawn
            .run_until_cancelled(wait)
            .await
            .ok_or(Failure::Withdrawn),
        None => Ok(wait.await),
    }
}

fn closed() -> Failure {
    Failure::NotSent("the connection has closed".into())
}

/// Some servers return a numeric id as a string.
fn own_id(raw: &str) -> Option<u64> {
    raw.trim_matches('"').parse().ok()
}

/// Small messages count as 1 KiB, which bounds their number too.
fn weight(bytes: usize) -> u32 {
    bytes.clamp(1024, OUTBOX_BYTES) as u32
}

/// A caller's place among those waiting. If it is dropped unanswered, the server is told.
struct Slot<'a> {
    connection: &'a Connection,
    id: u64,
    /// Once the request is in the outbox: its token's guard, and whether it may be cancelled.
    sent: Option<(DropGuard, bool)>,
}

impl Drop for Slot<'_> {
    fn drop(&mut self) {
        let was_waiting = self.connection.waiting.lock().remove(&self.id).is_some();
        if was_waiting && matches!(self.sent, Some((_, true))) {
            self.connection.notify(
                "notifications/cancelled",
                &format!(r#"{{"requestId":{}}}"#, self.id),
            );
        }
    }
}
