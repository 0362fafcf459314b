//! How a command fails: a stable code, the cause, and what to do next.

use tollbar_payments::RecordError;

use crate::data::data;

data! {
    #[derive(thiserror::Error)]
    #[error("{message}{}{next_step}", if next_step.is_empty() { "" } else { "\n" })]
    #[ts(rename = "ApiError")]
    pub struct Error {
        pub code: ErrorCode,
        /// May run to several lines.
        pub message: String,
        /// Empty when the message already says what to do.
        pub next_step: String,
    }

    #[derive(Copy, Eq)]
    #[serde(rename_all = "snake_case")]
    pub enum ErrorCode {
        InvalidInput,
        NotFound,
        NameTaken,
        PortTaken,
        LaunchFailed,
        /// A payment service could not be asked.
        Unreachable,
        /// A payment service was asked to act, and it is not known whether it did.
        InDoubt,
        AlreadyRunning,
        Storage,
        Disconnected,
        Internal,
    }
}

impl Error {
    pub fn new(code: ErrorCode, message: impl ToString, next_step: impl ToString) -> Error {
        Error {
            code,
            message: message.to_string(),
            next_step: next_step.to_string(),
        }
    }

    pub fn invalid(message: impl ToString, next_step: impl ToString) -> Error {
        Error::new(ErrorCode::InvalidInput, message, next_step)
    }

    pub fn not_found(message: impl ToString, next_step: impl ToString) -> Error {
        Error::new(ErrorCode::NotFound, message, next_step)
    }

    pub fn reused_token() -> Error {
        Error::invalid(
            "This token was used for another action.",
            "Give each action a token of its own.",
        )
    }

    pub fn storage(path: &std::path::Path, cause: impl std::fmt::Display) -> Error {
        let next_step = "Check that the data folder is writable and that its disk has room.";
        Error::new(
            ErrorCode::Storage,
            format!("Cannot use {}: {cause}", path.display()),
            next_step,
        )
    }
}

impl From<serde_json::Error> for Error {
    fn from(error: serde_json::Error) -> Error {
        Error::invalid(format!("The command is malformed: {error}."), "")
    }
}

impl From<tollbar_money::AmountError> for Error {
    fn from(error: tollbar_money::AmountError) -> Error {
        Error::invalid(error, "")
    }
}

impl From<tollbar_pricing::PlanError> for Error {
    fn from(error: tollbar_pricing::PlanError) -> Error {
        Error::invalid(error, "")
    }
}

impl From<tollbar_ledger::Error> for Error {
    fn from(error: tollbar_ledger::Error) -> Error {
        Error::new(ErrorCode::Storage, error, "Nothing was changed.")
    }
}

impl From<tollbar_rails::ProviderError> for Error {
    fn from(error: tollbar_rails::ProviderError) -> Error {
        let code = if error.is_retryable() {
            ErrorCode::Unreachable
        } else {
            ErrorCode::InvalidInput
        };
        Error::new(code, error.message, error.next_step)
    }
}

impl From<RecordError> for Error {
    fn from(error: RecordError) -> Error {
        match error {
            RecordError::Provider(error) => error.into(),
            RecordError::Ledger(error) => error.into(),
            RecordError::Reference | RecordError::RefundCurrency => Error::invalid(error, ""),
        }
    }
}

impl From<tollbar_upstream::LaunchError> for Error {
    fn from(error: tollbar_upstream::LaunchError) -> Error {
        Error::new(ErrorCode::LaunchFailed, &error, error.next_step())
    }
}
