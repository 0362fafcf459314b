//! The check of what confines a server. It passes only once the server has failed to read a planted file.

use std::io::Write;
use std::path::Path;

use tempfile::NamedTempFile;
use tollbar_confine::Level;
use tollbar_upstream::Upstream;

use super::{Check, Doctor};
use crate::confinement::{self, ConfinementNotice, ConfinementNoticeKind};
use crate::error::Error;

pub fn check_of(notice: &ConfinementNotice) -> Check {
    let ConfinementNotice {
        title,
        text,
        next_step,
        ..
    } = notice;
    match notice.kind {
        ConfinementNoticeKind::Blocked => Check::failed(&notice.subject(), title, text, next_step),
        _ => Check::warning(&notice.subject(), title, text, next_step),
    }
}

/// Whether a process with the server's confinement can read a new file in `folder`.
async fn reads_planted_file(upstream: &Upstream, folder: &Path) -> Result<bool, Error> {
    let plant = || {
        let mut file = NamedTempFile::with_prefix_in(".tollbar-planted-", folder)?;
        writeln!(file, "Planted by Tollbar's go-live check.").map(|()| file)
    };
    let planted = plant().map_err(|error| Error::storage(folder, error))?;
    Ok(upstream.can_read(planted.path()).await?)
}

impl Doctor {
    pub(super) async fn check_confinement(&self, name: &str) -> Result<Check, Error> {
        let setup = self.setup.current();
        let (server, upstream) = setup.server(name)?;
        let id = &format!("confinement/{name}");
        if !server.is_published() && !server.confinement.is_on {
            return Ok(Check::warning(
                id,
                format!("{name} is not confined yet"),
                "Publishing confines it as far as this computer can.",
                format!("To try that now, run `tollbar server set {name} --confine yes`."),
            ));
        }
        let reach = confinement::reach(&server.confinement).await;
        if !reach.runs_here {
            let title = format!("{name} does not run on this computer");
            return Ok(Check::passed(id, title, "Its URL is a public one."));
        }
        let agreed = Level::from(server.confinement.agreed);
        if server.is_published() && reach.level < agreed {
            return Ok(Check::failed(
                id,
                format!("{name} cannot be confined as it was when it was published"),
                reach.shortfall(),
                format!("Mend that, or accept less with `tollbar server set {name} --unconfined`."),
            ));
        }

        let reach = reach.with_cautions(name, &server.confinement);
        let mut detail = reach.describe();
        if reach.level > Level::None {
            match self.prove(upstream).await {
                Ok(proof) => detail = format!("{proof}\n{detail}"),
                Err(Error {
                    message, next_step, ..
                }) => {
                    let title = format!("The confinement of {name} is not proved");
                    return Ok(Check::failed(id, title, message, next_step));
                }
            }
        }
        if server.is_published() && agreed < Level::Full {
            detail += if server.confinement.has_consent {
                "\nYou agreed to sell it without full confinement."
            } else {
                "\nIt was published before Tollbar confined servers, so it may sell without full confinement."
            };
        }
        let title = match reach.level {
            Level::Full => return Ok(Check::passed(id, format!("{name} is confined"), detail)),
            Level::Files => format!("Only the files of {name} are confined"),
            Level::None => format!("{name} is not confined"),
        };
        let fix = if server.confinement.is_on {
            "Hide any tool that lets a buyer choose a file, an address or a command.".into()
        } else {
            format!("Confine it with `tollbar server set {name} --confine yes`.")
        };
        Ok(Check::warning(id, title, detail, fix))
    }

    /// Returns a sentence about what was tried. Neither folder can ever be granted.
    async fn prove(&self, upstream: &Upstream) -> Result<&'static str, Error> {
        let off_limits = self.setup.off_limits();
        let (in_data_folder, in_home) = tokio::join!(
            reads_planted_file(upstream, &off_limits.data_folder),
            reads_planted_file(upstream, &off_limits.home),
        );
        // A service may be unable to write to its home folder.
        match (in_data_folder?, in_home.ok()) {
            (false, Some(false)) => Ok(
                "It could not read a file planted in your home folder, nor one in Tollbar's data folder.",
            ),
            (false, None) => Ok("It could not read a file planted in Tollbar's data folder."),
            _ => Err(Error::invalid(
                "It could read a file that was planted outside its grants.",
                "Unpublish it, and report this as a bug in Tollbar.",
            )),
        }
    }
}
