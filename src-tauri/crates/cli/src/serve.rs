//! Serving without a window, until Ctrl-C or SIGTERM.

use std::io::Write;
use std::path::Path;

use tollbar_engine::api::Error;
use tollbar_engine::{Control, stop_requested};

pub async fn run(folder: &Path, port: Option<u16>) -> Result<(), Error> {
    let control = Control::open(folder).await?;
    let stop = stop_requested();
    let mut serving = control.serve(port).await?;
    let url = serving.url.clone();
    if let Ok(url) = &url {
        let announce = async {
            serving.start_servers().await;
            let _ = writeln!(std::io::stdout(), "listening on {url}");
            std::future::pending::<()>().await;
        };
        tokio::select! {
            () = announce => {}
            () = stop => {}
        }
    }
    // A second signal cuts short the wait for calls in flight.
    serving.stop(stop_requested()).await;
    url.map(drop)
}
