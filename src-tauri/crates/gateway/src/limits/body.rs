//! Reads request bodies within limits of size, time and memory.

use std::time::Duration;

use axum::body::{Body, HttpBody};
use axum::http::StatusCode;
use http_body_util::BodyExt;
use tollbar_limits::{MemoryBudget, MemoryPermit};
use tollbar_sale::Sales;

const READ_TIMEOUT: Duration = Duration::from_secs(60);
const DISCARD_TIMEOUT: Duration = Duration::from_secs(2);

#[derive(Debug, thiserror::Error)]
pub enum BodyError {
    #[error("The request is larger than the limit of {} MiB.", .0 >> 20)]
    TooLarge(usize),
    #[error("The request did not arrive whole within a minute.")]
    Incomplete,
    #[error("Too many large requests are in progress. Try again shortly.")]
    Busy,
}

impl BodyError {
    pub fn status(&self) -> StatusCode {
        match self {
            BodyError::TooLarge(_) => StatusCode::PAYLOAD_TOO_LARGE,
            BodyError::Incomplete => StatusCode::REQUEST_TIMEOUT,
            BodyError::Busy => StatusCode::SERVICE_UNAVAILABLE,
        }
    }
}

/// Returns the body with the memory that it takes. `choose_budget` is asked only for a large one.
pub async fn read<'a>(
    choose_budget: impl Fn() -> &'a MemoryBudget,
    mut body: Body,
    max_bytes: usize,
) -> Result<(Vec<u8>, MemoryPermit), BodyError> {
    let collecting = collect(choose_budget, &mut body, max_bytes);
    let read = tokio::time::timeout(READ_TIMEOUT, collecting).await;
    let read = read.unwrap_or(Err(BodyError::Incomplete));
    if matches!(read, Err(BodyError::TooLarge(_) | BodyError::Busy)) {
        // Closing on a caller that is still sending would reset the connection and lose the
        // refusal.
        let discard = async move { while let Some(Ok(_)) = body.frame().await {} };
        tokio::spawn(tokio::time::timeout(DISCARD_TIMEOUT, discard));
    }
    read
}

/// Reads a body whose sender has shown no key. Its memory is counted until the permit is dropped.
pub async fn read_strangers(
    sales: &Sales,
    body: Body,
    max_bytes: usize,
) -> Result<(Vec<u8>, MemoryPermit), BodyError> {
    read(|| &sales.memory.strangers, body, max_bytes).await
}

async fn collect<'a>(
    choose_budget: impl Fn() -> &'a MemoryBudget,
    body: &mut Body,
    max_bytes: usize,
) -> Result<(Vec<u8>, MemoryPermit), BodyError> {
    if body.size_hint().lower() > max_bytes as u64 {
        return Err(BodyError::TooLarge(max_bytes));
    }
    let mut bytes = Vec::new();
    let mut memory = MemoryPermit::default();
    let mut budget = None;
    while let Some(frame) = body.frame().await {
        let frame = frame.map_err(|_| BodyError::Incomplete)?;
        let Ok(data) = frame.into_data() else {
            continue;
        };
        let length = bytes.len() + data.len();
        if length > max_bytes {
            return Err(BodyError::TooLarge(max_bytes));
        }
        // Memory is taken as bytes arrive, so announcing a large body reserves nothing.
        if length > MemoryBudget::UNCOUNTED_BYTES {
            let budget = budget.get_or_insert_with(&choose_budget);
            memory.merge(budget.try_take(data.len()).ok_or(BodyError::Busy)?);
        }
        bytes.extend_from_slice(&data);
    }
    Ok((bytes, memory))
}
