//! Serving without a window, until Ctrl-C or SIGTERM.

use std::io::Write;
use std::path::Path;

use tollbar_engine::api::{Error, GetStatus};
use tollbar_engine::{Control, Ports, stop_requested};

pub async fn run(folder: &Path, ports: Ports) -> Result<(), Error> {
    let control = Control::open(folder).await?;
    let status = control.run(GetStatus {}).await?;
    if let Some(pause) = status.pause.filter(|pause| pause.moved) {
        control.close().await;
        return Err(Error::invalid(
            pause.explanation,
            "If the move was given up, see `tollbar resume --help`.",
        ));
    }
    if ports.bind.is_some() && status.public.is_none() {
        crate::output::note(
            "--bind is for the public listener, which opens once you run `tollbar publish address`.",
        );
    }
    let stop = stop_requested();
    let mut serving = control.serve(ports).await?;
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
