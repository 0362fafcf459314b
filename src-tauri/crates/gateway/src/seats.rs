//! Room for connections. When it runs short the oldest is asked to leave, so idle ones keep nobody out.

use std::collections::BTreeMap;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};

use axum::BoxError;
use bytes::Bytes;
use hyper::body::{Body, Frame, Incoming, SizeHint};
use parking_lot::Mutex;
use tokio_util::sync::CancellationToken;

const SEATS: usize = 1024;
/// With those that were asked to leave and still have a reply coming.
const MAX_CONNECTIONS: usize = 10_000;

#[derive(Default)]
pub struct Seats {
    taken: Arc<Mutex<BTreeMap<u64, CancellationToken>>>,
    arrivals: u64,
}

pub struct Seat {
    taken: Arc<Mutex<BTreeMap<u64, CancellationToken>>>,
    number: u64,
    pub leave: CancellationToken,
}

impl Seats {
    pub fn take(&mut self, leave: CancellationToken) -> Option<Seat> {
        if self.taken.lock().len() >= SEATS {
            self.free_oldest();
        }
        (Arc::strong_count(&self.taken) <= MAX_CONNECTIONS).then(|| {
            self.arrivals += 1;
            self.taken.lock().insert(self.arrivals, leave.clone());
            Seat {
                taken: self.taken.clone(),
                number: self.arrivals,
                leave,
            }
        })
    }

    pub fn free_oldest(&self) {
        let oldest = self.taken.lock().pop_first();
        oldest.inspect(|(_, leave)| leave.cancel());
    }
}

impl Seat {
    fn is_lost(&self) -> bool {
        !self.taken.lock().contains_key(&self.number)
    }
}

impl Drop for Seat {
    fn drop(&mut self) {
        self.taken.lock().remove(&self.number);
    }
}

/// A request's body, which is not waited for once its connection has lost its seat.
pub struct Upload(pub Incoming, pub Arc<Seat>);

impl Body for Upload {
    type Data = Bytes;
    type Error = BoxError;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        context: &mut Context,
    ) -> Poll<Option<Result<Frame<Bytes>, BoxError>>> {
        match Pin::new(&mut self.0).poll_frame(context) {
            // Losing the seat wakes the connection's task, which is the one that reads this.
            Poll::Pending if self.1.is_lost() => {
                Poll::Ready(Some(Err("too many connections".into())))
            }
            polled => polled.map_err(Into::into),
        }
    }

    fn size_hint(&self) -> SizeHint {
        self.0.size_hint()
    }
}
