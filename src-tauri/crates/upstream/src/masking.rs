//! The one place where what a server says is masked for buyers: results, errors, progress, logs, questions and listings.
//!
//! The owner's secrets are masked everywhere. The home folder is masked in all but listings and successful results,
//! whose paths a buyer may need for the next call. What the caller sent in the same call is never masked, or the mask
//! would confirm guesses.

use std::sync::{Arc, LazyLock};

use memchr::memmem::Finder;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use tollbar_mcp::json;
use ts_rs::TS;

use crate::mask::Mask;
use crate::{Catalog, Definition, Failure};

/// A successful result of up to this size may be an exception that the tool caught and returned as text.
const EXCEPTION_BYTES: usize = 16 << 10;
const EXCEPTION_WORDS: [&str; 7] = [
    "error",
    "errno",
    "exception",
    "traceback",
    "failed",
    "enoent",
    "eacces",
];
/// How many places are recorded for each secret. Callers can make up any number of URIs.
const MAX_PLACES: usize = 5;
const IN_LISTING: &str = "what it lists";

/// One secret that a server has tried to send to buyers since it was launched, and one place where it did.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct MaskedSecret {
    /// The variable, header or part of the URL that holds it.
    pub name: String,
    /// A tool's or prompt's name, a URI, or the listings.
    pub found_in: String,
    pub first_ms: i64,
}

/// One server's masks, and the record of what they caught.
pub struct Masking {
    secrets: Mask,
    home: Mask,
    /// Oldest first.
    caught: Arc<Mutex<Vec<MaskedSecret>>>,
    /// Hears of each that is added to `caught`.
    on_catch: Arc<dyn Fn(&MaskedSecret) + Send + Sync>,
}

/// Which texts of a message have the home folder masked.
#[derive(Clone, Copy)]
enum Paths {
    Kept,
    InExceptions,
    Masked,
}

/// What a caller has sent, as indexes into the masks.
#[derive(Clone, Default)]
struct Sent {
    secrets: Vec<usize>,
    has_home: bool,
}

/// The masks as they apply to one call.
pub struct CallMask {
    masking: Arc<Masking>,
    item: String,
    sent: Mutex<Sent>,
}

impl Masking {
    pub fn new(secrets: Mask, on_catch: Box<dyn Fn(&MaskedSecret) + Send + Sync>) -> Masking {
        Masking {
            secrets,
            home: home_mask(),
            caught: Arc::default(),
            on_catch: on_catch.into(),
        }
    }

    /// It shares this one's record.
    pub fn with_secrets(&self, secrets: Mask) -> Masking {
        Masking {
            secrets,
            home: home_mask(),
            caught: self.caught.clone(),
            on_catch: self.on_catch.clone(),
        }
    }

    pub fn caught(&self) -> Vec<MaskedSecret> {
        self.caught.lock().clone()
    }

    /// An entry whose name or URI holds a secret is left out, since no buyer could ask for it without that.
    pub fn catalog(&self, mut catalog: Catalog) -> Catalog {
        let mask = |raw: String, paths| self.json(raw, paths, IN_LISTING, Sent::default);
        let mask_text = |text: &str| {
            json::unquote(&mask(json::quote(text), Paths::Masked))
                .unwrap_or_default()
                .into()
        };
        let mask_entry = |entry: &mut Definition| {
            entry.json = mask(std::mem::take(&mut entry.json), Paths::Kept);
            self.secrets.apply(&entry.name) == entry.name
        };
        for list in [
            &mut catalog.tools,
            &mut catalog.resources,
            &mut catalog.templates,
            &mut catalog.prompts,
        ] {
            list.retain_mut(mask_entry);
        }
        catalog.version = mask_text(&catalog.version);
        catalog.instructions = catalog.instructions.as_deref().map(mask_text);
        catalog
    }

    /// Masks the strings and numbers of a JSON value, which stays valid. `sent` is asked only if something is found.
    fn json(&self, raw: String, paths: Paths, place: &str, sent: impl FnOnce() -> Sent) -> String {
        let mut secrets = self.secrets.found_in(&raw);
        let mut has_home = !matches!(paths, Paths::Kept) && !self.home.found_in(&raw).is_empty();
        if secrets.is_empty() && !has_home {
            return raw;
        }
        let sent = sent();
        secrets.retain(|secret| !sent.secrets.contains(secret));
        has_home &= !sent.has_home;

        let mut caught = Vec::new();
        let masked = json::rewrite_texts(&raw, |text| {
            let mut masked = None::<String>;
            for &secret in &secrets {
                if let Some(changed) = self
                    .secrets
                    .replace(secret, masked.as_deref().unwrap_or(text))
                {
                    caught.push(secret);
                    masked = Some(changed);
                }
            }
            if has_home && (matches!(paths, Paths::Masked) || reads_as_exception(text)) {
                masked = self
                    .home
                    .replace(0, masked.as_deref().unwrap_or(text))
                    .or(masked);
            }
            masked
        });
        let mut names: Vec<&str> = caught
            .into_iter()
            .map(|secret| &*self.secrets.secret(secret).name)
            .collect();
        names.sort_unstable();
        names.dedup();
        for name in names {
            self.record(name, place);
        }
        masked
    }

    fn record(&self, name: &str, place: &str) {
        let found_in = format!("{:.100}", self.secrets.apply(place));
        let mut caught = self.caught.lock();
        let places: Vec<&str> = caught
            .iter()
            .filter(|known| known.name == name)
            .map(|known| &*known.found_in)
            .collect();
        if places.len() == MAX_PLACES || places.contains(&&*found_in) {
            return;
        }
        let new = MaskedSecret {
            name: name.into(),
            found_in,
            first_ms: crate::now_ms(),
        };
        caught.push(new.clone());
        drop(caught);
        (self.on_catch)(&new);
    }
}

fn home_mask() -> Mask {
    Mask::of_home(&std::env::home_dir().unwrap_or_default().to_string_lossy())
}

fn reads_as_exception(text: &str) -> bool {
    let text = text.to_lowercase();
    EXCEPTION_WORDS.iter().any(|word| text.contains(word))
}

impl CallMask {
    /// `item` is the name or URI that was asked for.
    pub fn new(masking: Arc<Masking>, item: String) -> CallMask {
        CallMask {
            masking,
            item,
            sent: Mutex::default(),
        }
    }

    /// Notes some JSON that the caller sent: its request, or an answer to a question.
    pub fn note_sent(&self, raw: &str) {
        let mut sent = self.sent.lock();
        sent.secrets.extend(self.masking.secrets.found_in(raw));
        sent.has_home |= !self.masking.home.found_in(raw).is_empty();
    }

    /// For the params of progress and of a log message.
    pub fn notice(&self, params: String) -> String {
        self.masking.json(params, Paths::Masked, &self.item, || {
            self.sent.lock().clone()
        })
    }

    /// A question may offer paths to choose from.
    pub fn question(&self, params: String) -> String {
        self.masking
            .json(params, Paths::InExceptions, &self.item, || {
                self.sent.lock().clone()
            })
    }

    /// `note_request` is called if it matters what the request held, which spares most calls a search of it.
    pub fn outcome(
        &self,
        outcome: Result<String, Failure>,
        note_request: impl FnOnce(),
    ) -> Result<String, Failure> {
        let sent = || {
            note_request();
            self.sent.lock().clone()
        };
        let mask = |raw, paths| self.masking.json(raw, paths, &self.item, sent);
        match outcome {
            Ok(result) => {
                let paths = paths_in_result(&result);
                Ok(mask(result, paths))
            }
            Err(Failure::Refused(error)) => Err(Failure::Refused(mask(error, Paths::Masked))),
            Err(Failure::Unreadable(cause)) => {
                let masked = mask(json::quote(&cause), Paths::Masked);
                Err(Failure::Unreadable(
                    json::unquote(&masked).unwrap_or_default().into(),
                ))
            }
            Err(failure) => Err(failure),
        }
    }
}

fn paths_in_result(result: &str) -> Paths {
    static IS_ERROR: LazyLock<Finder> = LazyLock::new(|| Finder::new(r#""isError":true"#));
    if IS_ERROR.find(result.as_bytes()).is_some() {
        Paths::Masked
    } else if result.len() <= EXCEPTION_BYTES {
        Paths::InExceptions
    } else {
        Paths::Kept
    }
}
