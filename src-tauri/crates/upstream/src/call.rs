//! One buyer's call, however many rounds and whichever worker it takes.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use tokio::sync::mpsc;
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;
use tollbar_mcp::headers::Mirror;
use tollbar_mcp::{Abilities, Client, Object, json};

use crate::connection::{Request, unless_withdrawn};
use crate::handshake::Profile;
use crate::masking::CallMask;
use crate::pool::Lease;
use crate::worker::Worker;
use crate::{Audience, Event, Failure, Isolation, Question, Tenant, Upstream};

const MAX_ROUNDS: usize = 32;
/// How long a person has to answer a stateless server, which holds nothing for the call meanwhile.
const ANSWER_PATIENCE: Duration = Duration::from_secs(5 * 60);
/// The TypeScript SDK stops reading its stdin for good at a line of 10 MiB, counting the read that ends it.
const RISKY_REQUEST_BYTES: usize = (10 << 20) - (65 << 10);

pub struct Call<'a> {
    pub method: &'a str,
    /// Without `_meta`.
    pub params: Object<'a>,
    pub meta: Object<'a>,
    pub mirrors: &'a [Mirror],
    /// Answers that the caller gave before it was asked. Only a stateless server can take them.
    pub answers: Option<&'a str>,
    pub client: Client,
    pub wants_progress: bool,
    /// Takes progress, logs and questions. `None` for a caller that can take nothing but its reply.
    pub events: Option<mpsc::Sender<Event>>,
    /// Whose process to use on a per-buyer server. Without one, the call is not a buyer's own.
    pub tenant: Option<&'a Tenant>,
    pub timeout: Duration,
    /// It makes way for paid calls where they have to queue.
    pub is_free: bool,
    /// Cancelled when the caller cancels the call or leaves. Unless it has been sent by then, it never is.
    pub withdrawn: Option<&'a CancellationToken>,
}

/// What one round adds to the request.
#[derive(Default)]
struct Progress {
    has_been_sent: bool,
    answers: Option<String>,
    state: Option<String>,
}

impl Upstream {
    /// Returns the final result, raw but masked. The server's questions go to the caller on the way, and the
    /// server's state between rounds never leaves this function.
    pub async fn call(&self, mut call: Call<'_>) -> Result<String, Failure> {
        let item = call
            .params
            .text("name")
            .or_else(|| call.params.text("uri"))
            .unwrap_or(call.method.into());
        let mask = Arc::new(CallMask::new(self.shared.masking.load_full(), item.into()));
        let events = call.events.take();
        let audience = Audience {
            client: call.client,
            wants_progress: call.wants_progress,
            events,
            mask,
        };
        let note_request = || {
            let members = call.params.iter().chain(call.meta.iter());
            for sent in members
                .flat_map(|(key, raw)| [key, raw])
                .chain(call.answers)
            {
                audience.mask.note_sent(sent);
            }
        };
        // Events are masked where they arrive, out of the request's reach.
        if audience.events.is_some() {
            note_request();
        }
        let outcome = self.rounds(&call, &audience).await;
        audience.mask.outcome(outcome, note_request)
    }

    /// Masks a result of an earlier call of `item` by today's secrets. `sent` is the JSON that the caller sent now.
    pub fn mask_stored(&self, item: &str, sent: &[&str], result: String) -> String {
        let mask = CallMask::new(self.shared.masking.load_full(), item.into());
        let note_request = || sent.iter().for_each(|raw| mask.note_sent(raw));
        mask.outcome(Ok(result), note_request).unwrap_or_default()
    }

    async fn rounds(&self, call: &Call<'_>, audience: &Audience) -> Result<String, Failure> {
        let mut progress = Progress {
            answers: call.answers.map(without_roots),
            ..Progress::default()
        };
        for round in 0..MAX_ROUNDS {
            let result = self.round(call, audience, &progress).await?;
            let Some(Interim { questions, state }) = input_required(&result)? else {
                return Ok(result);
            };
            progress = Progress {
                has_been_sent: true,
                answers: None,
                state,
            };
            if questions.is_empty() {
                // The server only asks to be called again.
                tokio::time::sleep(Duration::from_millis(50) * round as u32).await;
                continue;
            }
            let answered = audience.ask(questions, ANSWER_PATIENCE)?.await?;
            let answers = answered
                .iter()
                .map(|(key, answer)| Some((&**key, answer.as_deref().ok()?)));
            let answers: Object = answers.collect::<Option<_>>().ok_or(Failure::Unanswered)?;
            progress.answers = Some(without_roots(&answers.to_json()));
        }
        Err(Failure::TooManyRounds)
    }

    async fn round(
        &self,
        call: &Call<'_>,
        audience: &Audience,
        progress: &Progress,
    ) -> Result<String, Failure> {
        let sent = call
            .params
            .iter()
            .chain(call.meta.iter())
            .map(|(key, raw)| key.len() + raw.len());
        let bytes = sent.sum::<usize>() + progress.answers.as_ref().map_or(0, String::len);
        let is_risky = bytes > RISKY_REQUEST_BYTES && self.shared.target.endpoint.is_none();
        if is_risky && self.shared.refuses_large_requests.load(Ordering::Relaxed) {
            return Err(Failure::RequestTooLarge);
        }
        let withdrawn = call.withdrawn.filter(|_| !progress.has_been_sent);
        // After a restart of a remote server, every session in the pool may turn out to be lost.
        for _ in 0..self.shared.target.max_processes + 2 {
            let (worker, mut lease) = unless_withdrawn(withdrawn, self.worker_for(call)).await??;
            if let Some(level) = call.client.log_level.filter(|_| self.can_relay_logs()) {
                Box::pin(worker.log_at(level)).await;
            }
            let mut params = call.params.clone();
            let audience = Some(audience.clone());
            for (key, value) in [
                ("inputResponses", &progress.answers),
                ("requestState", &progress.state),
            ] {
                if let Some(value) = value
                    .as_deref()
                    .filter(|_| worker.handshake.revision.is_stateless())
                {
                    params.set(key, value);
                }
            }
            let request = Request {
                method: call.method,
                params,
                meta: call.meta.clone(),
                headers: Vec::new(),
                audience,
                withdrawn,
            };
            lease.iter_mut().for_each(|lease| lease.is_in_use = true);
            let outcome = timeout(call.timeout, worker.request(request, call.mirrors)).await;
            let outcome = outcome.unwrap_or(Err(Failure::TimedOut(call.timeout)));
            if matches!(outcome, Ok(_) | Err(Failure::Refused(_))) {
                self.shared.has_served.store(true, Ordering::Relaxed);
            }
            if matches!(
                outcome,
                Ok(_) | Err(Failure::Refused(_) | Failure::Withdrawn)
            ) {
                lease.iter_mut().for_each(|lease| lease.is_in_use = false);
            }
            match outcome {
                Err(Failure::NotSent(_)) => {}
                Err(Failure::Crashed | Failure::TimedOut(_))
                    if is_risky && worker.retire_if_unresponsive().await =>
                {
                    self.shared
                        .refuses_large_requests
                        .store(true, Ordering::Relaxed);
                    return Err(Failure::RequestTooLarge);
                }
                outcome => return outcome,
            }
        }
        Err(Failure::NotRunning)
    }

    async fn worker_for(&self, call: &Call<'_>) -> Result<(Arc<Worker>, Option<Lease>), Failure> {
        let (main, pool) = self.running().await?;
        let client = call.client;
        // A stateless caller gets a stateless process only if the server has shown that it can be one.
        let revision = if client.revision.is_stateless() {
            main.handshake.revision
        } else {
            client.revision
        };
        let (tenant, abilities) = match (self.shared.target.isolation, call.tenant) {
            (Isolation::Shared, _) | (Isolation::PerBuyer, None) => return Ok((main, None)),
            // The same buyer may come back with another client.
            (Isolation::PerBuyer, tenant) => (tenant, Abilities::ALL),
            (Isolation::Exclusive, _) if revision.is_stateless() => (None, Abilities::default()),
            (Isolation::Exclusive, _) => (None, client.abilities.without_roots()),
        };
        let (worker, lease) = pool
            .lease(
                tenant,
                Profile {
                    revision,
                    abilities,
                },
                call.is_free,
            )
            .await?;
        Ok((worker, Some(lease)))
    }
}

/// A result that is not final.
struct Interim {
    questions: Vec<Question>,
    state: Option<String>,
}

fn input_required(result: &str) -> Result<Option<Interim>, Failure> {
    if memchr::memmem::find(result.as_bytes(), b"input_required").is_none() {
        return Ok(None);
    }
    let result = Object::parse(result).map_err(Failure::unreadable)?;
    if result.text("resultType").as_deref() != Some("input_required") {
        return Ok(None);
    }
    let requests = result
        .object("inputRequests")
        .map_err(Failure::unreadable)?;
    let question = |(key, raw): (&str, &str)| {
        let request = Object::parse(raw).map_err(Failure::unreadable)?;
        let method = request
            .get("method")
            .and_then(json::unquote)
            .unwrap_or_default()
            .into();
        Ok(Question {
            key: key.into(),
            method,
            params: request.get("params").unwrap_or("{}").into(),
        })
    };
    let questions = requests.iter().map(question).collect::<Result<_, _>>()?;
    Ok(Some(Interim {
        questions,
        state: result.get("requestState").map(String::from),
    }))
}

/// A buyer's roots name folders on the buyer's computer. A server would look for them on the owner's.
fn without_roots(answers: &str) -> String {
    let answers = Object::parse(answers).unwrap_or_default();
    let has_roots = |answer: &str| {
        Object::parse(answer).map_or(answer.starts_with('{'), |answer| {
            answer.iter().any(|(key, _)| key.to_uppercase() == "ROOTS")
        })
    };
    let safe: Object = answers
        .iter()
        .map(|(key, answer)| {
            (
                key,
                if has_roots(answer) {
                    r#"{"roots":[]}"#
                } else {
                    answer
                },
            )
        })
        .collect();
    safe.to_json()
}
