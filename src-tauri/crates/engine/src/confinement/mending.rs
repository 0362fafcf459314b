//! From a confined server's failure to start, to the command that mends it.

use tollbar_confine::{Caution, CautionKind, DeniedPath, Level};
use tollbar_upstream::LaunchError;

use super::{ConfinementEdit, cautions};
use crate::error::{Error, ErrorField, MissingGrants};
use crate::settings::ServerSettings;
use crate::shell_words;

/// Why a server was started, which decides what its owner is told to do next.
#[derive(Clone, Copy, PartialEq)]
pub enum Attempt {
    /// With a source that is not saved, so only the same command can try it again.
    NewSource,
    /// With its saved source.
    Start,
    Publish,
}

/// `asked` is the edit that was being tried. It was not saved, so the command that mends repeats
/// its grants.
pub fn explain_failure(
    failure: LaunchError,
    server: &ServerSettings,
    attempt: Attempt,
    asked: &ConfinementEdit,
) -> Error {
    let name = &server.name;
    if !server.confinement.has_sandbox() {
        return failure.into();
    }
    let cautions = server.confinement.grants().cautions();
    let of_kind =
        |kind| -> Vec<&Caution> { cautions.iter().filter(|it| it.kind == kind).collect() };
    let gone = of_kind(CautionKind::Missing);
    let failure = without_folders_of(&gone, failure);
    let mut missing = missing_grants(&failure);
    let may_lack_grant = matches!(
        failure,
        LaunchError::Exited { .. } | LaunchError::Silent { .. }
    );
    let mut hidden = of_kind(CautionKind::HiddenEnv);
    hidden.retain(|_| may_lack_grant || missing.is_some());
    // A hidden file reads as empty, so the server's output does not name it.
    let suspects_env = missing.is_none() && gone.is_empty() && !hidden.is_empty();
    if suspects_env {
        missing = Some(MissingGrants {
            allow_read: hidden
                .iter()
                .map(|it| it.path.display().to_string())
                .collect(),
            ..MissingGrants::default()
        });
    }
    let has_bad_grant = matches!(
        failure,
        LaunchError::Confinement(tollbar_confine::Error::Grant(_))
    );
    let is_below_agreed = is_below_agreed(&failure);
    let mut error = Error::from(failure);
    let prefix = match attempt {
        Attempt::NewSource => "add `".into(),
        _ => format!("run `tollbar server set {name} "),
    };
    let view = |caution: &&Caution| cautions::view(caution, &prefix);
    let causes = gone.iter().chain(&hidden).map(|caution| view(caution).text);
    error.message = causes.chain([error.message]).collect::<Vec<_>>().join(" ");
    if attempt == Attempt::Publish {
        error.message = format!(
            "{name} did not start confined, so nothing was published. {}",
            error.message
        );
    }

    if let Some(missing) = missing {
        let mut mend = ConfinementEdit::from(missing.clone());
        error.next_step = if attempt == Attempt::NewSource {
            format!("If it needs that, add `{}` to the command.", mend.options())
        } else {
            mend.allow_read.extend_from_slice(&asked.allow_read);
            mend.allow_write.extend_from_slice(&asked.allow_write);
            mend.allow_hosts.extend_from_slice(&asked.allow_hosts);
            let then = match attempt {
                Attempt::Publish => ", and publish it again",
                _ => "",
            };
            format!("If it needs that, run `{}`{then}.", mend.command(name))
        };
        error.field = Some(ErrorField::Denied {
            mend: Box::new(missing),
        });
    } else if is_below_agreed && attempt == Attempt::Start && server.is_published() {
        error.next_step = format!(
            "Mend that, or accept less with `{}`.",
            ConfinementEdit::accepting_any_level().command(name)
        );
    } else if has_bad_grant {
        error.next_step = format!("Take it away with `tollbar server set {name} --revoke PATH`.");
    } else if may_lack_grant && !gone.is_empty() {
        error.next_step.clear();
    } else if may_lack_grant {
        let unconfined = match attempt {
            Attempt::Start => format!("run `tollbar server set {name} --confine no --unconfined`"),
            _ => "add --confine no --unconfined".into(),
        };
        error.next_step = format!(
            "If it starts in a terminal, it may lack a grant: see --allow-read, --allow-write and --allow-host. \
             If it cannot run confined at all, {unconfined}."
        );
    }
    let mut steps: Vec<String> = gone.iter().map(|it| view(it).next_step).collect();
    steps.push(error.next_step);
    if !suspects_env {
        steps.extend(hidden.iter().map(|it| view(it).next_step));
    }
    steps.retain(|step| !step.is_empty());
    error.next_step = steps.join(" ");
    error
}

/// A server that cannot make a missing granted file needs that file, and not the folder around it.
fn without_folders_of(gone: &[&Caution], failure: LaunchError) -> LaunchError {
    let LaunchError::Denied {
        mut paths,
        refused,
        cause,
    } = failure
    else {
        return failure;
    };
    paths.retain(|denied| !gone.iter().any(|it| it.path.starts_with(&denied.path)));
    if paths.is_empty() && refused.is_empty() {
        return *cause;
    }
    LaunchError::Denied {
        paths,
        refused,
        cause,
    }
}

/// Whether this computer no longer reaches the level that the server must have.
pub fn is_below_agreed(failure: &LaunchError) -> bool {
    matches!(
        failure,
        LaunchError::Confinement(tollbar_confine::Error::Unsupported(_))
    )
}

fn missing_grants(failure: &LaunchError) -> Option<MissingGrants> {
    let LaunchError::Denied { paths, refused, .. } = failure else {
        return None;
    };
    let mut missing = MissingGrants {
        allow_hosts: refused.iter().map(ToString::to_string).collect(),
        ..MissingGrants::default()
    };
    for DeniedPath { path, needs_write } in paths {
        let list = if *needs_write {
            &mut missing.allow_write
        } else {
            &mut missing.allow_read
        };
        list.push(path.display().to_string());
    }
    Some(missing)
}

impl From<MissingGrants> for ConfinementEdit {
    fn from(missing: MissingGrants) -> ConfinementEdit {
        ConfinementEdit {
            allow_read: missing.allow_read,
            allow_write: missing.allow_write,
            allow_hosts: missing.allow_hosts,
            ..ConfinementEdit::default()
        }
    }
}

impl ConfinementEdit {
    pub(super) fn accepting_any_level() -> ConfinementEdit {
        ConfinementEdit {
            accept: Some(Level::None),
            ..ConfinementEdit::default()
        }
    }

    /// The command that makes its grants and gives its consent.
    pub(super) fn command(&self, server: &str) -> String {
        format!("tollbar server set {server} {}", self.options())
    }

    pub(super) fn options(&self) -> String {
        let mut words = Vec::new();
        for (option, values) in [
            ("--allow-read", &self.allow_read),
            ("--allow-write", &self.allow_write),
            ("--allow-host", &self.allow_hosts),
            ("--revoke", &self.revoke),
        ] {
            for value in values {
                words.extend([option.to_owned(), value.clone()]);
            }
        }
        words.extend(self.accept.map(|_| "--unconfined".to_owned()));
        shell_words::write(words.iter())
    }
}
