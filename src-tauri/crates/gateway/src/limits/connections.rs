//! Limits a listener's connections. When there are too many the oldest is asked to close, so idle
//! ones keep nobody out.

use std::collections::BTreeMap;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};

use axum::BoxError;
use bytes::Bytes;
use hyper::body::{Body, Frame, Incoming, SizeHint};
use parking_lot::Mutex;
use tokio_util::sync::CancellationToken;

const MAX_ADMITTED: usize = 1024;
/// With those that were evicted and still have a reply coming.
const MAX_OPEN: usize = 10_000;

/// The connections that have not been evicted, by order of arrival.
type Admitted = Arc<Mutex<BTreeMap<u64, CancellationToken>>>;

#[derive(Default)]
pub struct ConnectionLimit {
    admitted: Admitted,
    arrivals: u64,
}

/// Counts one connection until it is dropped.
pub struct ConnectionPermit {
    admitted: Admitted,
    number: u64,
    /// Cancelled when the connection should close.
    pub close: CancellationToken,
}

impl ConnectionLimit {
    pub fn admit(&mut self, close: CancellationToken) -> Option<ConnectionPermit> {
        if self.admitted.lock().len() >= MAX_ADMITTED {
            self.evict_oldest();
        }
        // Every permit holds one reference.
        if Arc::strong_count(&self.admitted) > MAX_OPEN {
            return None;
        }
        self.arrivals += 1;
        self.admitted.lock().insert(self.arrivals, close.clone());
        Some(ConnectionPermit {
            admitted: self.admitted.clone(),
            number: self.arrivals,
            close,
        })
    }

    pub fn evict_oldest(&self) {
        let oldest = self.admitted.lock().pop_first();
        if let Some((_, close)) = oldest {
            close.cancel();
        }
    }
}

impl ConnectionPermit {
    fn is_evicted(&self) -> bool {
        !self.admitted.lock().contains_key(&self.number)
    }
}

impl Drop for ConnectionPermit {
    fn drop(&mut self) {
        self.admitted.lock().remove(&self.number);
    }
}

/// A request's body, which is not waited for once its connection has been evicted.
pub struct Upload {
    pub body: Incoming,
    pub permit: Arc<ConnectionPermit>,
}

impl Body for Upload {
    type Data = Bytes;
    type Error = BoxError;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        context: &mut Context,
    ) -> Poll<Option<Result<Frame<Bytes>, BoxError>>> {
        match Pin::new(&mut self.body).poll_frame(context) {
            // Eviction wakes the connection's task, which is the one that reads this.
            Poll::Pending if self.permit.is_evicted() => {
                Poll::Ready(Some(Err("too many connections".into())))
            }
            polled => polled.map_err(Into::into),
        }
    }

    fn size_hint(&self) -> SizeHint {
        self.body.size_hint()
    }
}
