//! Makes a repeated command harmless.
//!
//! Any command's input may carry an `action_token`. A repeat with the same token, at once or later,
//! gets the first one's answer and does nothing. A failure is forgotten, so that the action can be
//! tried again.

use std::collections::VecDeque;
use std::sync::Arc;

use futures_util::FutureExt;
use futures_util::future::{BoxFuture, Shared};
use parking_lot::Mutex;
use serde_json::Value;

use crate::commands::{self, Json};
use crate::engine::Engine;
use crate::error::{Error, ErrorCode};

const TOKEN_FIELD: &str = "action_token";
/// Far more than an owner does between an action and its repeat.
const ACTIONS_KEPT: usize = 256;

type Answer = Shared<BoxFuture<'static, Result<Json, Error>>>;

/// The latest actions that are running or have succeeded, oldest first.
#[derive(Clone, Default)]
pub struct Actions(Arc<Mutex<VecDeque<Action>>>);

struct Action {
    token: String,
    /// Of the command and its input, which may hold secrets.
    digest: blake3::Hash,
    answer: Answer,
}

impl Actions {
    pub async fn dispatch(
        &self,
        engine: &Arc<Engine>,
        command: &str,
        input: Value,
    ) -> Result<Json, Error> {
        let engine = engine.clone();
        let name = command.to_owned();
        self.once(command, input, |input| async move {
            commands::dispatch(&engine, &name, input).await
        })
        .await
    }

    /// Runs a command, unless its token shows that it is a repeat.
    pub async fn once<F>(
        &self,
        command: &str,
        input: Value,
        run: impl FnOnce(Value) -> F,
    ) -> Result<Json, Error>
    where
        F: Future<Output = Result<Json, Error>> + Send + 'static,
    {
        let Some(token) = input[TOKEN_FIELD].as_str().map(String::from) else {
            return run(input).await;
        };
        if token.trim().is_empty() {
            return Err(Error::invalid(
                "The token is empty.",
                "Give each action a token of its own.",
            ));
        }
        let digest = blake3::hash(format!("{command} {input}").as_bytes());
        let answer = {
            let mut actions = self.0.lock();
            match actions.iter().find(|action| action.token == token) {
                Some(first) if first.digest == digest => first.answer.clone(),
                Some(_) => return Err(Error::reused_token()),
                None => {
                    let answer = self.start(token.clone(), run(input));
                    if actions.len() == ACTIONS_KEPT {
                        actions.pop_front();
                    }
                    actions.push_back(Action {
                        token,
                        digest,
                        answer: answer.clone(),
                    });
                    answer
                }
            }
        };
        answer.await
    }

    /// The work is a task of its own, so that it ends even if whoever asked for it has gone.
    fn start(
        &self,
        token: String,
        work: impl Future<Output = Result<Json, Error>> + Send + 'static,
    ) -> Answer {
        let actions = self.clone();
        let task = tokio::spawn(async move {
            let answer = work.await;
            if answer.is_err() {
                actions.0.lock().retain(|action| action.token != token);
            }
            answer
        });
        let unfinished = |_| {
            Error::new(
                ErrorCode::Internal,
                "The command did not finish.",
                "Check what was changed.",
            )
        };
        task.map(move |ended| ended.map_err(unfinished)?)
            .boxed()
            .shared()
    }
}
