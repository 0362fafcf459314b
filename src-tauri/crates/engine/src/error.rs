//! How a command fails. The text is for people; a caller goes by the code and the field.

use tollbar_confine::Level;
use tollbar_payments::RecordError;
use tollbar_pricing::{PlanError, PlanField};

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
        /// The part of the input that is at fault, where a form has several that it could be.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        #[ts(optional)]
        pub field: Option<ErrorField>,
    }

    #[derive(Eq)]
    #[serde(tag = "name", rename_all = "snake_case")]
    pub enum ErrorField {
        /// One of a plan's rules, counted from 0.
        Rule { index: usize },
        FreePerDay,
        Cost,
        /// One of a provider's own fields.
        RailSetting { setting: String },
        /// A grant that cannot be given or revoked.
        Grant { typed: String },
        /// The server did not start confined, and may with these grants added.
        Denied { mend: Box<MissingGrants> },
        /// The level that has to be accepted.
        Consent { level: Level },
    }

    #[derive(Default, Eq)]
    pub struct MissingGrants {
        pub allow_read: Vec<String>,
        pub allow_write: Vec<String>,
        pub allow_hosts: Vec<String>,
    }

    #[derive(Copy, Eq)]
    #[serde(rename_all = "snake_case")]
    pub enum ErrorCode {
        InvalidInput,
        /// A plan has a rule that can never match, because those above it take all its calls.
        ShadowedRule,
        NotFound,
        NameTaken,
        PortTaken,
        LaunchFailed,
        /// A server would be on sale less confined than its owner has agreed to.
        NeedsConsent,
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
            field: None,
        }
    }

    pub fn invalid(message: impl ToString, next_step: impl ToString) -> Error {
        Error::new(ErrorCode::InvalidInput, message, next_step)
    }

    pub(crate) fn not_found(message: impl ToString, next_step: impl ToString) -> Error {
        Error::new(ErrorCode::NotFound, message, next_step)
    }

    pub(crate) fn reused_token() -> Error {
        Error::invalid(
            "This token was used for another action.",
            "Give each action a token of its own.",
        )
    }

    pub(crate) fn storage(path: &std::path::Path, cause: impl std::fmt::Display) -> Error {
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

impl From<PlanError> for Error {
    fn from(error: PlanError) -> Error {
        let code = if error.is_shadowed_rule {
            ErrorCode::ShadowedRule
        } else {
            ErrorCode::InvalidInput
        };
        let field = error.field.map(|field| match field {
            PlanField::Rule(index) => ErrorField::Rule { index },
            PlanField::FreePerDay => ErrorField::FreePerDay,
            PlanField::Cost => ErrorField::Cost,
        });
        Error {
            field,
            ..Error::new(code, error, "")
        }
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
        let field = match error.fault {
            tollbar_rails::Fault::InvalidField(name) => Some(ErrorField::RailSetting {
                setting: name.into(),
            }),
            _ => None,
        };
        Error {
            field,
            ..Error::new(code, error.message, error.next_step)
        }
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
