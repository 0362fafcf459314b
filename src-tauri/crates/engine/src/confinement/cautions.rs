//! Says in plain sentences where a server's grants give less than they seem to, and what to do.

use std::fmt;

use tollbar_confine::{Caution, CautionKind};

use super::{CautionView, ConfinementEdit, Reach};
use crate::settings::ConfinementSettings;

impl Reach {
    /// It looks at the granted paths.
    pub(crate) fn with_cautions(
        mut self,
        server: &str,
        confinement: &ConfinementSettings,
    ) -> Reach {
        if self.grants.is_some() {
            let cautions = confinement.grants().cautions();
            let prefix = format!("run `tollbar server set {server} ");
            self.cautions = cautions
                .iter()
                .map(|caution| view(caution, &prefix))
                .collect();
        }
        self
    }
}

/// `prefix` comes before the options that mend it, and opens their backticks.
pub(super) fn view(caution: &Caution, prefix: &str) -> CautionView {
    let path = caution.path.display().to_string();
    let own_folder = "move it to a folder of its own, tell the server its new path, and grant that folder to write";
    let grant_folder = format!("To grant it, {prefix}--allow-write FOLDER`.");
    let (text, next_step, access) = match caution.kind {
        CautionKind::Missing => {
            let mend = ConfinementEdit {
                revoke: vec![path.clone()],
                ..ConfinementEdit::default()
            };
            (
                format!(
                    "{path} is granted, but is missing. If the server needs it, create it or put it back."
                ),
                format!("To take that grant away, {prefix}{}`.", mend.options()),
                None,
            )
        }
        CautionKind::HiddenEnv => {
            let mend = ConfinementEdit {
                allow_read: vec![path.clone()],
                ..ConfinementEdit::default()
            };
            (
                format!(
                    "{path} is hidden from the server, which gets no variable from it unless it is granted by name."
                ),
                format!("If it needs those variables, {prefix}{}`.", mend.options()),
                None,
            )
        }
        CautionKind::DatabaseAlone => (
            format!(
                "The database {path} cannot be changed there, because it is granted without its folder. For the server to change it, {own_folder}."
            ),
            grant_folder,
            Some("which it cannot change there"),
        ),
        CautionKind::DatabaseOnlyRead => (
            format!(
                "The database {path} cannot be changed there, because its folder is only read. For the server to change it, {own_folder}."
            ),
            grant_folder,
            None,
        ),
        CautionKind::FileAlone => (
            format!(
                "{path} is granted without its folder, so it can be changed only in place. If the server saves by replacing it, {own_folder}."
            ),
            grant_folder,
            Some("to read, and to write in place"),
        ),
    };
    CautionView {
        path,
        text,
        next_step,
        access: access.map(String::from),
    }
}

impl fmt::Display for CautionView {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.text, self.next_step)
    }
}
