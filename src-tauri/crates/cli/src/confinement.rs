//! What a server can reach.

use tollbar_engine::api::*;

use crate::Cli;
use crate::output::{local_time, note, word};

impl Cli {
    pub async fn show_server(&self, name: String) -> Result<(), Error> {
        let server = self.control.run(ServerShow { server: name }).await?;
        let ServerView { name, mode, .. } = &server;
        let url = server.public_url.as_ref().unwrap_or(&server.url);
        let published = if server.published {
            "published"
        } else {
            "not published"
        };
        let state = word(&server.state);
        let mut paragraphs = vec![format!(
            "{name} is {state}, in {mode} mode and {published}, at {url}."
        )];
        paragraphs.extend(server.problem.clone());
        paragraphs.push(self.reach_of(&server).await);
        if !server.refused.is_empty() {
            let lines = server.refused.iter().map(|refused| {
                let time = local_time(refused.at_ms, "%F %T");
                format!("\n- {} at {time}", refused.destination)
            });
            paragraphs.push(format!(
                "It was refused these, which buyers may have asked for:{}\n\
                 Allow one only if it needs it, with `tollbar server set {name} --allow-host HOST:PORT`.",
                lines.collect::<String>()
            ));
        }
        self.out.show(&server, |_| paragraphs.join("\n\n"));
        self.note_if_idle();
        Ok(())
    }

    /// Tells the owner what a command has left a server with.
    pub async fn note_reach(&self, server: &ServerView) {
        note(self.reach_of(server).await);
    }

    async fn reach_of(&self, server: &ServerView) -> String {
        let is_in_effect = server.confined || server.published;
        let edit = ConfinementEdit {
            confine: is_in_effect.then_some(server.confined),
            ..ConfinementEdit::default()
        };
        let asked = self.control.run(GetReach {
            server: server.name.clone(),
            edit,
        });
        match asked.await {
            Ok(reach) if !is_in_effect && reach.grants.is_some() => format!(
                "It is not confined yet, so it can reach all that you can. Publishing or --confine yes confines it as follows.\n{}",
                reach.describe()
            ),
            Ok(reach) => reach.describe(),
            Err(error) => format!("What it can reach is not known. {}", error.message),
        }
    }
}
