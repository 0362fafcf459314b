//! The one thread that sells: it runs the listeners, the servers' connections and the ledgers'
//! writers.
//!
//! Handing a call from thread to thread costs more than selling it. The owner's commands run
//! elsewhere, so that none of them holds up a sale.

use std::sync::LazyLock;

use tokio::runtime::{Builder, Handle, Runtime};

static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| {
    let runtime = Builder::new_multi_thread()
        .worker_threads(1)
        .thread_name("sales")
        .enable_all()
        .build();
    runtime.expect("the system has threads to give")
});

pub fn handle() -> Handle {
    RUNTIME.handle().clone()
}

/// The sockets that `work` opens and the tasks that it starts stay on this thread.
pub async fn run<T: Send + 'static>(work: impl Future<Output = T> + Send + 'static) -> T {
    RUNTIME
        .spawn(work)
        .await
        .unwrap_or_else(|ended| std::panic::resume_unwind(ended.into_panic()))
}
