//! Commands between processes: one JSON line each way, on a connection of their own.

use std::sync::Arc;

use futures_util::stream::BoxStream;
use futures_util::{SinkExt, StreamExt};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio_util::codec::{Framed, LinesCodec};

use super::actions::Actions;
use super::socket::{self, Socket};
use crate::changes::Topic;
use crate::commands::Json;
use crate::engine::Engine;
use crate::error::{Error, ErrorCode};

const MAX_LINE_BYTES: usize = 256 << 20;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Request {
    Call {
        command: String,
        input: Value,
    },
    /// Answered with a line of topics for each change.
    Subscribe,
}

struct Line<S>(Framed<S, LinesCodec>);

impl<S: AsyncRead + AsyncWrite + Unpin> Line<S> {
    fn new(stream: S) -> Line<S> {
        Line(Framed::new(
            stream,
            LinesCodec::new_with_max_length(MAX_LINE_BYTES),
        ))
    }

    async fn send(&mut self, value: &impl Serialize) -> Result<(), Error> {
        self.0
            .send(serde_json::to_string(value)?)
            .await
            .map_err(|_| disconnected())
    }

    async fn receive<T: DeserializeOwned>(&mut self) -> Result<T, Error> {
        Ok(serde_json::from_str(
            &self
                .0
                .next()
                .await
                .and_then(Result::ok)
                .ok_or_else(disconnected)?,
        )?)
    }
}

pub fn disconnected() -> Error {
    Error::new(
        ErrorCode::Disconnected,
        "The running Tollbar stopped before it answered.",
        "Check whether the change was made, and try again.",
    )
}

async fn ask(
    address: &str,
    request: &Request,
) -> Result<Line<impl AsyncRead + AsyncWrite + Unpin + use<>>, Error> {
    let mut line = Line::new(socket::connect(address).await.map_err(|_| disconnected())?);
    line.send(request).await?;
    Ok(line)
}

pub async fn call(address: &str, command: &str, input: Value) -> Result<Json, Error> {
    ask(
        address,
        &Request::Call {
            command: command.into(),
            input,
        },
    )
    .await?
    .receive()
    .await?
}

pub async fn subscribe(address: &str) -> Result<BoxStream<'static, Vec<Topic>>, Error> {
    let line = ask(address, &Request::Subscribe).await?;
    Ok(futures_util::stream::unfold(line, async |mut line| {
        Some((line.receive().await.ok()?, line))
    })
    .boxed())
}

pub async fn answer_all(mut socket: Socket, engine: Arc<Engine>, actions: Actions) {
    loop {
        match socket.accept().await {
            Ok(stream) => drop(tokio::spawn(answer(
                Line::new(stream),
                engine.clone(),
                actions.clone(),
            ))),
            Err(_) => tokio::time::sleep(std::time::Duration::from_millis(50)).await,
        }
    }
}

async fn answer(
    mut line: Line<impl AsyncRead + AsyncWrite + Unpin>,
    engine: Arc<Engine>,
    actions: Actions,
) -> Result<(), Error> {
    match line.receive().await? {
        Request::Call { command, input } => {
            line.send(&actions.dispatch(&engine, &command, input).await)
                .await
        }
        Request::Subscribe => {
            let mut changes = super::changes_of(&engine);
            while let Some(topics) = changes.next().await {
                line.send(&topics).await?;
            }
            Ok(())
        }
    }
}
