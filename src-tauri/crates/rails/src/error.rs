//! How a request to a provider fails, in the same terms for every provider.

/// The message and the next step are for the owner. They may name the owner's account, but no secret.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub struct ProviderError {
    pub fault: Fault,
    pub message: String,
    /// Empty when the message already says what to do.
    pub next_step: &'static str,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Fault {
    /// The field of this name holds something that cannot be used.
    InvalidField(&'static str),
    /// The key is wrong, or lacks a permission.
    KeyRefused,
    /// With the provider's own words for its limit, which a buyer may be shown.
    AmountTooSmall(String),
    AmountTooLarge(String),
    /// Any other refusal. The request had no effect.
    Refused,
    /// No usable answer came. The request may have had its effect, and may work if it is repeated.
    Unavailable,
}

impl ProviderError {
    pub fn new(fault: Fault, message: impl ToString, next_step: &'static str) -> ProviderError {
        ProviderError {
            fault,
            message: message.to_string(),
            next_step,
        }
    }

    pub fn invalid(
        field: &'static str,
        message: impl ToString,
        next_step: &'static str,
    ) -> ProviderError {
        ProviderError::new(Fault::InvalidField(field), message, next_step)
    }

    pub fn unavailable(message: impl ToString) -> ProviderError {
        ProviderError::new(
            Fault::Unavailable,
            message,
            "Check the connection, and try again.",
        )
    }

    /// Whether asking again can help without the owner changing anything.
    pub fn is_retryable(&self) -> bool {
        self.fault == Fault::Unavailable
    }
}
