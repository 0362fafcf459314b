//! A server that does what a test says, on the paused clock.

use std::time::Duration;

use tokio::sync::watch;
use tokio::time::{sleep, timeout};
use tollbar_sale::Runner;
use tollbar_upstream::{Call, Failure};

pub const RESULT: &str = r#"{"content":[{"type":"text","text":"found"}]}"#;

pub struct Script {
    pub is_down: bool,
    /// The first call that is sent panics where it would have answered.
    pub panics_once: bool,
    /// How long a call waits before it is sent.
    pub queues: Duration,
    /// How long it runs after that.
    pub takes: Duration,
    pub answer: Result<&'static str, Failure>,
    /// How many calls have joined the queue, and how many have been sent.
    pub queued: watch::Sender<usize>,
    pub sent: watch::Sender<usize>,
}

/// It answers at once, with [`RESULT`].
impl Default for Script {
    fn default() -> Script {
        Script {
            is_down: false,
            panics_once: false,
            queues: Duration::ZERO,
            takes: Duration::ZERO,
            answer: Ok(RESULT),
            queued: watch::Sender::new(0),
            sent: watch::Sender::new(0),
        }
    }
}

impl Script {
    pub fn taking(takes: Duration) -> Script {
        Script {
            takes,
            ..Script::default()
        }
    }

    pub fn answering(answer: Result<&'static str, Failure>) -> Script {
        Script {
            answer,
            ..Script::default()
        }
    }
}

impl Runner for Script {
    async fn ready(&self) -> Result<(), Failure> {
        if self.is_down {
            Err(Failure::NotRunning)
        } else {
            Ok(())
        }
    }

    async fn call(&self, call: Call<'_>) -> Result<String, Failure> {
        self.queued.send_modify(|calls| *calls += 1);
        let withdrawn = call.withdrawn.expect("a sale can always be withdrawn");
        let waited = withdrawn.run_until_cancelled(wait(self.queues)).await;
        waited.ok_or(Failure::Withdrawn)?;

        self.sent.send_modify(|calls| *calls += 1);
        let ran = timeout(call.timeout, wait(self.takes)).await;
        ran.map_err(|_| Failure::TimedOut(call.timeout))?;
        assert!(
            !self.panics_once || *self.sent.borrow() > 1,
            "a planted panic"
        );
        self.answer.clone().map(String::from)
    }
}

/// Even a sleep of no length may need the clock to move.
async fn wait(duration: Duration) {
    if !duration.is_zero() {
        sleep(duration).await;
    }
}
