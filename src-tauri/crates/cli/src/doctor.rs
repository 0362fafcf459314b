//! The go-live check.

use tollbar_engine::api::*;

use crate::Cli;
use crate::terminal::SafeText;

fn line(check: &Check) -> SafeText {
    let word = match check.state {
        CheckState::Passed => "ok     ",
        CheckState::Warning => "warning",
        CheckState::Failed => "failed ",
    };
    let fix = if check.fix.is_empty() {
        String::new()
    } else {
        format!("\nFix: {}", check.fix)
    };
    SafeText::status(word)
        .and(format!("  {}\n{}{fix}", check.title, check.detail).replace('\n', "\n         "))
        .and("\n")
}

impl Cli {
    pub async fn doctor(&self, server: Option<String>) -> Result<(), Error> {
        let mut checkup = self.control.run(RunDoctor { server }).await?;
        for check in &mut checkup.checks {
            // The window's wording is no part of `--json`.
            check.brief = None;
        }
        let count = |state| {
            checkup
                .checks
                .iter()
                .filter(|check| check.state == state)
                .count()
        };
        self.out.show(&checkup, |Checkup { checks, .. }| {
            let all = checks
                .iter()
                .map(line)
                .fold(SafeText::default(), SafeText::and);
            all.and(format!(
                "\n{} of {} passed.",
                count(CheckState::Passed),
                checks.len()
            ))
        });
        match count(CheckState::Failed) {
            0 => Ok(()),
            failed => Err(Error::invalid(
                format!("Not ready to go live. Checks that failed: {failed}."),
                "",
            )),
        }
    }
}
