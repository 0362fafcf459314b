//! What a server says to a caller while its call runs: progress, logs and questions.

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::{mpsc, oneshot};
use tollbar_mcp::{Client, LogLevel, Object};

use crate::Failure;
use crate::masking::CallMask;

/// Places in the channel that notices leave free, so that a flood of them loses no question.
const ROOM_FOR_QUESTIONS: usize = 16;

/// Notices are dropped while the caller is slow to take them. Both kinds hold their params.
pub enum Event {
    Progress(String),
    Log(String),
    Ask(Ask),
}

/// Questions that the call waits on. Dropping this ends the call, at no charge.
pub struct Ask {
    pub questions: Vec<Question>,
    /// The call does not wait longer than this.
    pub patience: Duration,
    /// Answers are named by their questions' keys. Some may be missing.
    pub answers: oneshot::Sender<Vec<(String, Answer)>>,
}

pub struct Question {
    pub key: String,
    pub method: String,
    pub params: String,
}

/// A raw result, or a raw error object.
pub type Answer = Result<String, String>;

/// One call's caller. All that is sent through it is masked.
#[derive(Clone)]
pub struct Audience {
    pub client: Client,
    pub wants_progress: bool,
    /// `None` for a caller that can take nothing but its reply.
    pub events: Option<mpsc::Sender<Event>>,
    pub mask: Arc<CallMask>,
}

impl Audience {
    /// `event` is the kind of notice, and `params` are as the server wrote them.
    pub(crate) fn tell(&self, event: fn(String) -> Event, params: &str) {
        if let Some(events) = self
            .events
            .as_ref()
            .filter(|events| events.capacity() > ROOM_FOR_QUESTIONS)
        {
            let _ = events.try_send(event(self.mask.notice(params.into())));
        }
    }

    pub(crate) fn wants_log(&self, params: &Object<'_>) -> bool {
        let level = params.get("level").and_then(LogLevel::read);
        level
            .zip(self.client.log_level)
            .is_some_and(|(level, least)| level >= least)
    }

    pub(crate) fn missing_for(&self, question: &Question) -> Option<serde_json::Value> {
        self.client.abilities.missing_for(
            &question.method,
            &Object::parse(&question.params).unwrap_or_default(),
        )
    }

    /// Puts the questions to the caller now. The future yields the answers.
    pub(crate) fn ask(
        &self,
        questions: Vec<Question>,
        patience: Duration,
    ) -> Result<impl Future<Output = Result<Vec<(String, Answer)>, Failure>> + use<>, Failure> {
        if let Some(capabilities) = questions
            .iter()
            .find_map(|question| self.missing_for(question))
        {
            return Err(Failure::NeedsCapability(capabilities));
        }
        let mask = self.mask.clone();
        let masked = |question: Question| Question {
            params: mask.question(question.params),
            ..question
        };
        let questions = questions.into_iter().map(masked).collect();
        let (answers, answered) = oneshot::channel();
        let events = self.events.as_ref().ok_or(Failure::Unanswered)?;
        events
            .try_send(Event::Ask(Ask {
                questions,
                patience,
                answers,
            }))
            .map_err(|_| Failure::Unanswered)?;
        Ok(async move {
            let answered = tokio::time::timeout(patience, answered).await;
            let answers = answered
                .ok()
                .and_then(Result::ok)
                .ok_or(Failure::Unanswered)?;
            for (_, Ok(answer) | Err(answer)) in &answers {
                mask.note_sent(answer);
            }
            Ok(answers)
        })
    }
}
