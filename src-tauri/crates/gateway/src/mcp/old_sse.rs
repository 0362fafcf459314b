//! The HTTP+SSE transport of 2024-11-05: one stream carries every reply, and messages are posted to
//! an address that the stream names first.

use std::sync::Arc;

use axum::extract::{Path, RawQuery, Request, State};
use axum::http::{HeaderMap, StatusCode};
use axum::response::sse::Event;
use axum::response::{IntoResponse, Response};
use foldhash::HashMap;
use futures_util::future::ready;
use futures_util::stream::{self, StreamExt};
use parking_lot::Mutex;
use tokio::sync::mpsc;
use tollbar_mcp::Revision;

use super::Visit;
use super::methods::{self, Answer};
use super::notices::Notices;
use super::reply::Form;
use super::streamable::{event_stream, message_event, messages, refuse, taken};
use crate::keys::Session;
use crate::sale::{Refusal, Undelivered};
use crate::site::Site;

#[derive(Default)]
pub struct OldStreams(Mutex<HashMap<[u8; 16], OldStream>>);

#[derive(Clone)]
struct OldStream {
    /// Its revision and abilities come later, with the handshake.
    session: Session,
    /// Some clients send their headers only when they open the stream.
    header_key: Option<String>,
    replies: mpsc::Sender<(String, Option<Undelivered>)>,
}

/// Takes no more messages for a stream once it is dropped. Calls under way still get their replies.
struct Registration(Arc<Site>, Session);

impl Drop for Registration {
    fn drop(&mut self) {
        self.0.gateway.callers.old_streams.0.lock().remove(&self.1.nonce);
    }
}

pub async fn open_old_stream(
    State(site): State<Arc<Site>>,
    Path(server): Path<String>,
    headers: HeaderMap,
) -> Response {
    let opened = async {
        let mut visit = Visit::new(site.clone(), &server, &headers)?;
        let session = Session {
            nonce: rand::random(),
            server: visit.server.terms.id,
            revision: Revision::V2024_11_05,
            abilities: Default::default(),
        };
        visit.join(session)?;
        let (header_key, (replies, mut unsent)) = (visit.header_key.clone(), mpsc::channel(4));
        let notices = Notices::of_session(visit, session).await?.into_stream();

        site.gateway.callers.old_streams.0.lock().insert(session.nonce, OldStream { session, header_key, replies });
        let mut registration = Some(Registration(site.clone(), session));
        let notices = notices.chain(stream::poll_fn(move |_| {
            registration.take();
            std::task::Poll::Ready(None)
        }));
        let replies = stream::poll_fn(move |context| unsent.poll_recv(context)).map(taken);
        let endpoint = Event::default()
            .event("endpoint")
            .data(format!("/mcp/{server}/messages?session={}", site.gateway.seal.close(&session)));
        Ok(event_stream(stream::once(ready(endpoint)).chain(stream::select(replies, notices).map(message_event))))
    };
    opened.await.unwrap_or_else(refuse)
}

pub async fn post_to_old_stream(
    State(site): State<Arc<Site>>,
    Path(server): Path<String>,
    RawQuery(query): RawQuery,
    request: Request,
) -> Response {
    let (head, body) = request.into_parts();
    let streams = &site.gateway.callers.old_streams.0;
    let joined = Visit::new(site.clone(), &server, &head.headers).and_then(|mut visit| {
        let session = visit
            .open_session(query.as_deref().and_then(|query| query.strip_prefix("session=")).unwrap_or_default())?;
        let stream = streams.lock().get(&session.nonce).cloned().ok_or(Refusal::NoSuchSession)?;
        visit.header_key = visit.header_key.or(stream.header_key);
        visit.join(stream.session).map(|()| (visit, session.nonce, stream.replies))
    });
    let (visit, nonce, replies) = match joined {
        Ok(joined) => joined,
        Err(refusal) => return refuse(refusal),
    };

    let mut form = Form::new(true, true);
    let reply = match methods::receive(&site.gateway, (&head.headers, body), &mut form, |_| Ok(visit)).await {
        Ok(Answer::Accepted | Answer::Notices(_)) => None,
        Ok(Answer::Reply(reply)) => Some(reply),
        Ok(Answer::Handshake(reply, session)) => {
            streams.lock().entry(nonce).and_modify(|stream| stream.session = Session { nonce, ..session });
            Some(reply)
        }
        Ok(Answer::Delivery(delivery)) => {
            let replies = replies.clone();
            site.gateway.tasks.spawn(async move {
                let forward =
                    messages(Box::pin(delivery.next())).for_each(|message| async { drop(replies.send(message).await) });
                tokio::select! {
                    biased;
                    () = forward => {}
                    () = replies.closed() => {}
                }
            });
            None
        }
        Err(refusal) if refusal.concerns_one_call() => Some(form.refusal(&refusal)),
        Err(refusal) => return form.refusal(&refusal).into_response(),
    };
    if let Some(reply) = reply {
        let _ = replies.send((reply.message, None)).await;
    }
    StatusCode::ACCEPTED.into_response()
}
