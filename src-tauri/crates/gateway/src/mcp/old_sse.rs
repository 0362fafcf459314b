//! The HTTP+SSE transport of 2024-11-05: one stream carries every reply, and messages are posted to
//! an address that the stream names first.

use std::sync::Arc;

use axum::extract::{Path, RawQuery, Request, State};
use axum::http::StatusCode;
use axum::http::request::Parts;
use axum::response::{IntoResponse, Response};
use foldhash::HashMap;
use futures_util::stream::{self, StreamExt};
use parking_lot::Mutex;
use tokio::sync::{Semaphore, mpsc};
use tollbar_mcp::{Object, Revision};
use tollbar_tokens::Session;

use super::Visit;
use super::methods::{self, Answer};
use super::notices::Notices;
use super::reply::Form;
use super::sending::{self, Escort, Parcel, messages};
use super::streamable::refuse;
use crate::sale::Refusal;
use crate::site::Site;

/// Calls under way on one stream. A stranger's call takes several places.
const PLACES: usize = 256;
const STRANGERS_PLACES: u32 = 8;

#[derive(Default)]
pub struct OldStreams(Mutex<HashMap<[u8; 16], OldStream>>);

#[derive(Clone)]
struct OldStream {
    /// Its revision and abilities come later, with the handshake.
    session: Session,
    /// Some clients send their headers only when they open the stream.
    header_key: Option<String>,
    replies: mpsc::Sender<Parcel>,
    /// A call's POST is answered at once, so nothing else limits how many wait for the stream.
    places: Arc<Semaphore>,
}

/// Takes no more messages for a stream once it is dropped. Calls under way still get their replies.
struct Registration(Arc<Site>, Session);

impl Drop for Registration {
    fn drop(&mut self) {
        self.0
            .gateway
            .callers
            .old_streams
            .0
            .lock()
            .remove(&self.1.nonce);
    }
}

pub async fn open_old_stream(
    State(site): State<Arc<Site>>,
    Path(server): Path<String>,
    head: Parts,
) -> Response {
    let opened = async {
        let mut visit = Visit::new(site.clone(), &server, &head)?;
        if site.is_quick() {
            return Err(Refusal::NoStreams);
        }
        let session = Session {
            nonce: rand::random(),
            server: visit.server.terms.id,
            revision: Revision::V2024_11_05,
            abilities: Default::default(),
        };
        visit.join(session)?;
        let (header_key, (replies, mut unsent)) = (visit.header_key.clone(), mpsc::channel(4));
        let notices = Notices::of_session(visit, session)
            .await?
            .into_stream()
            .map(|notice| (notice, Escort::default()));

        site.gateway.callers.old_streams.0.lock().insert(
            session.nonce,
            OldStream {
                session,
                header_key,
                replies,
                places: Arc::new(Semaphore::new(PLACES)),
            },
        );
        let mut registration = Some(Registration(site.clone(), session));
        let notices = notices.chain(stream::poll_fn(move |_| {
            registration.take();
            std::task::Poll::Ready(None)
        }));
        let replies = stream::poll_fn(move |context| unsent.poll_recv(context));
        let endpoint = format!(
            "event: endpoint\ndata: /mcp/{server}/messages?session={}\n\n",
            site.gateway.signer.sign(&session)
        );
        Ok(sending::events(endpoint, stream::select(replies, notices)))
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
    let joined = Visit::new(site.clone(), &server, &head).and_then(|mut visit| {
        let session = visit.open_session(
            query
                .as_deref()
                .and_then(|query| query.strip_prefix("session="))
                .unwrap_or_default(),
        )?;
        let stream = streams
            .lock()
            .get(&session.nonce)
            .cloned()
            .ok_or(Refusal::NoSuchSession)?;
        visit.header_key = visit.header_key.or(stream.header_key);
        visit.join(stream.session)?;
        let needed = if visit.is_known_buyer(&head.headers) {
            1
        } else {
            STRANGERS_PLACES
        };
        Ok((
            visit,
            session.nonce,
            stream.replies,
            stream.places.try_acquire_many_owned(needed),
        ))
    });
    let (visit, nonce, replies, place) = match joined {
        Ok(joined) => joined,
        Err(refusal) => return refuse(refusal),
    };

    let mut form = Form::new(true, true);
    // Answers and cancellations always pass, since they are what frees places.
    let admit = |_: &mut Visit, request: Option<(&str, &Object<'_>)>| {
        if request.is_some() && place.is_err() {
            Err(Refusal::Crowded)
        } else {
            Ok(())
        }
    };
    let reply = match methods::receive(
        &site.gateway,
        Ok(visit),
        (&head.headers, body),
        &mut form,
        admit,
    )
    .await
    {
        Ok(Answer::Accepted | Answer::Notices(_)) => None,
        Ok(Answer::Reply(reply)) => Some(reply),
        Ok(Answer::Handshake(reply, session)) => {
            streams
                .lock()
                .entry(nonce)
                .and_modify(|stream| stream.session = Session { nonce, ..session });
            Some(reply)
        }
        Ok(Answer::Delivery(delivery)) => {
            let replies = replies.clone();
            site.gateway.tasks.spawn(async move {
                let _place = place;
                let forward = messages(Box::pin(delivery.next()))
                    .for_each(|message| async { drop(replies.send(message).await) });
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
        let _ = replies.send((reply.message, Escort::default())).await;
    }
    StatusCode::ACCEPTED.into_response()
}
