//! What a caller speaks and can do, whether it said so in a handshake or in the request itself.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{Object, Revision};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Client {
    pub revision: Revision,
    pub abilities: Abilities,
    /// The least severe log message that it wants, if it wants any.
    pub log_level: Option<LogLevel>,
}

/// The questions that a caller can answer. Session ids hold this, so its layout must not change.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Abilities {
    sampling: bool,
    sampling_with_tools: bool,
    forms: bool,
    urls: bool,
    roots: bool,
}

impl Abilities {
    pub const ALL: Abilities = Abilities {
        sampling: true,
        sampling_with_tools: true,
        forms: true,
        urls: true,
        roots: true,
    };

    pub fn read(capabilities: &Object<'_>) -> Abilities {
        let has = |group, feature| {
            capabilities
                .object(group)
                .is_ok_and(|features| features.get(feature).is_some())
        };
        let urls = has("elicitation", "url");
        Abilities {
            sampling: capabilities.get("sampling").is_some(),
            sampling_with_tools: has("sampling", "tools"),
            // An empty `elicitation` means forms.
            forms: has("elicitation", "form") || capabilities.get("elicitation").is_some() && !urls,
            roots: capabilities.get("roots").is_some(),
            urls,
        }
    }

    /// As Tollbar declares them to a server. Roots are never among them: some servers take a caller's
    /// roots as leave to read those folders, and the folders here are the owner's.
    pub fn declared(self) -> Value {
        let mut declared = json!({});
        for (able, group, feature) in [
            (self.sampling, "sampling", None),
            (self.sampling_with_tools, "sampling", Some("tools")),
            (self.forms, "elicitation", Some("form")),
            (self.urls, "elicitation", Some("url")),
        ] {
            match feature {
                Some(feature) if able => declared[group][feature] = json!({}),
                None if able => declared[group] = json!({}),
                _ => {}
            }
        }
        declared
    }

    pub fn without_roots(self) -> Abilities {
        Abilities {
            roots: false,
            ..self
        }
    }

    /// The capability that a question needs, if the caller lacks it.
    pub fn missing_for(self, method: &str, params: &Object<'_>) -> Option<Value> {
        let (able, needed) = match method {
            "sampling/createMessage" if params.get("tools").is_some() => (
                self.sampling_with_tools,
                json!({ "sampling": { "tools": {} } }),
            ),
            "sampling/createMessage" => (self.sampling, json!({ "sampling": {} })),
            "elicitation/create" if params.get("mode") == Some("\"url\"") => {
                (self.urls, json!({ "elicitation": { "url": {} } }))
            }
            "elicitation/create" => (self.forms, json!({ "elicitation": {} })),
            "roots/list" => (self.roots, json!({ "roots": {} })),
            _ => (false, json!({})),
        };
        (!able).then_some(needed)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum LogLevel {
    Debug,
    Info,
    Notice,
    Warning,
    Error,
    Critical,
    Alert,
    Emergency,
}

impl LogLevel {
    pub fn read(raw: &str) -> Option<LogLevel> {
        serde_json::from_str(raw).ok()
    }
}
