//! Commands about servers.

use tollbar_engine::api::*;

use crate::Cli;
use crate::args::{self, ConfinementArgs, OptionArgs, ServerCommand};
use crate::output::{local_time, note, word};
use crate::terminal::table;

impl Cli {
    pub async fn server(&self, command: ServerCommand) -> Result<(), Error> {
        let control = &self.control;
        match command {
            ServerCommand::Add {
                name,
                source,
                options,
                private,
                confinement,
            } => {
                let missing = || {
                    Error::invalid(
                        "Nothing says what to run.",
                        "Give a command after --, or --url, or --sample.",
                    )
                };
                let source = source.resolve(self).await?.ok_or_else(missing)?;
                let options = options.with(Some(private), *confinement);
                let shows_reach = options.confinement.is_some();
                let added = control
                    .run(ServerAdd {
                        name,
                        source,
                        options,
                    })
                    .await?;
                self.out.show(&added, |server| {
                    let ServerView { name, url, tools, resources, templates, prompts, .. } = server;
                    let counts = [("Tools", tools), ("resources", resources), ("templates", templates), ("prompts", prompts)];
                    let counts = counts.iter().filter(|(kind, count)| **count > 0 || *kind == "Tools").map(|(kind, count)| format!("{kind}: {count}"));
                    let counts = counts.collect::<Vec<_>>().join(", ");
                    format!("Added {name} in test mode at {url}.\n{counts}, hidden until you price them. See `tollbar price list {name}`.{}", variables_of(server))
                });
                if shows_reach {
                    self.note_reach(&added).await;
                }
                self.note_unlisted(&added.name).await?;
                self.note_if_idle();
            }
            ServerCommand::Set {
                name: server,
                source,
                options,
                private,
                confinement,
            } => {
                let source = source.resolve(self).await?;
                let options = options.with(private, *confinement);
                let has_new_source = source.is_some();
                let has_new_grants = options.confinement.is_some();
                let changed = control
                    .run(ServerUpdate {
                        server,
                        source,
                        options,
                    })
                    .await?;
                self.out.show(&changed, |server| {
                    let access = if server.private { "private" } else { "not private" };
                    let isolation = word(&server.isolation);
                    format!(
                        "{} is {access}. Its isolation is {isolation}, and its calls may take {} seconds.\n\
                         A day's free calls: {} allowance calls for all who have never paid, and {} on their cost.\n\
                         Its log messages are {}.{}",
                        server.name,
                        server.timeout_seconds,
                        server.stranger_calls_per_day,
                        server.free_cost_cap_micros.map_or("no cap".into(), |cap| format!("a cap of {cap}")),
                        if server.shares_logs { "shared with callers who ask" } else { "not shared" },
                        variables_of(server),
                    )
                });
                if has_new_grants || has_new_source && changed.confined {
                    self.note_reach(&changed).await;
                }
                self.note_unlisted(&changed.name).await?;
            }
            ServerCommand::Import(args) => self.import(args).await?,
            ServerCommand::List => self.list_servers().await?,
            ServerCommand::Show { name } => self.show_server(name).await?,
            ServerCommand::Dismiss { name: server } => {
                let dismissed = control.run(ConfinementDismiss { server }).await?;
                self.out.show(&dismissed, |ServerView { name, .. }| {
                    format!("The notices about {name} are put away. Its grants are as they were.")
                });
            }
            ServerCommand::Instructions { name, text, reset } => {
                self.instructions(name, text, reset).await?
            }
            ServerCommand::Start { name: server } => {
                let before = self.state_while_serving(&server).await?;
                self.out.show(
                    &control.run(ServerStart { server }).await?,
                    |ServerView { name, .. }| match before {
                        Some(ServerState::Running) => format!("{name} is already running."),
                        Some(_) => format!("Started {name}."),
                        None => format!("{name} can start, and will run whenever Tollbar does."),
                    },
                );
                self.note_if_idle();
            }
            ServerCommand::Stop { name: server } => {
                let before = self.state_while_serving(&server).await?;
                self.out.show(
                    &control.run(ServerStop { server }).await?,
                    |ServerView { name, .. }| match before {
                        Some(ServerState::Stopped) => format!("{name} is already stopped."),
                        Some(_) => format!("Stopped {name}."),
                        None => format!("{name} will stay stopped when Tollbar starts."),
                    },
                );
            }
            ServerCommand::Remove { name } => {
                let removed = control
                    .run(ServerRemove {
                        server: name.clone(),
                    })
                    .await;
                self.out.show(&removed?, |()| {
                    format!("Removed {name}. Its sales stay in the ledger.")
                });
            }
            ServerCommand::Logs { name: server } => {
                self.show_log(&control.run(ServerLogs { server }).await?);
            }
            ServerCommand::Mode { name: server, mode } => {
                let changed = control
                    .run(ServerMode {
                        server,
                        mode: args::mode(mode == "live"),
                    })
                    .await?;
                self.out.show(&changed, |server| {
                    format!("{} is in {} mode.", server.name, server.mode)
                });
                if !changed.payable {
                    note("Buyers have no way to pay yet. Add one with `tollbar rail add --live`.");
                }
            }
        }
        Ok(())
    }

    async fn find_server(&self, name: &str) -> Result<Option<ServerView>, Error> {
        let servers = self.control.run(ServerList {}).await?;
        Ok(servers
            .into_iter()
            .find(|server| server.name.eq_ignore_ascii_case(name)))
    }

    /// `None` if Tollbar is not running, or has no such server.
    async fn state_while_serving(&self, name: &str) -> Result<Option<ServerState>, Error> {
        let server = self.find_server(name).await?;
        Ok(server
            .filter(|_| self.control.is_attached())
            .map(|server| server.state))
    }

    async fn list_servers(&self) -> Result<(), Error> {
        let servers = self.control.run(ServerList {}).await?;
        let row = |server: &ServerView| {
            let runs = server.command_line.clone().or(server
                .sample
                .as_ref()
                .map(|sample| format!("({sample} sample)")));
            let flags = if server.flagged > 0 {
                format!(" ({} to review)", server.flagged)
            } else {
                String::new()
            };
            let url = server.public_url.as_ref().unwrap_or(&server.url);
            [
                server.name.clone(),
                word(&server.state) + &flags,
                word(&server.mode),
                url.clone(),
                runs.unwrap_or_default(),
            ]
        };
        let none = "No servers yet. Try `tollbar server add docs --sample docs`.";
        self.out.show(&servers, |servers| {
            table(
                ["NAME", "STATE", "MODE", "URL", "RUNS"],
                servers.iter().map(row),
                none,
            )
        });
        for server in &servers {
            for MaskedSecret { name, found_in, .. } in &server.masked_secrets {
                note(format_args!(
                    "{} sent a secret: Tollbar masked {name} in {found_in}.",
                    server.name
                ));
            }
        }
        Ok(())
    }

    async fn instructions(
        &self,
        server: String,
        text: Option<String>,
        reset: bool,
    ) -> Result<(), Error> {
        let instructions = text
            .map(|text| InstructionsChoice::Text { text })
            .or(reset.then_some(InstructionsChoice::Own));
        let options = ServerOptions {
            instructions,
            ..ServerOptions::default()
        };
        let view = self
            .control
            .run(ServerUpdate {
                server,
                source: None,
                options,
            })
            .await?
            .instructions;
        self.out
            .show(&view, |view| view.sent.clone().unwrap_or_default());
        match (&view.sent, view.is_replaced) {
            (None, _) => note("Buyers get no instructions."),
            (Some(_), true) => {
                note("These replace the server's own. Go back to those with --reset.")
            }
            (Some(_), false) if view.sent != view.own => {
                note("Sentences that name something hidden are left out.")
            }
            (Some(_), false) => {}
        }
        Ok(())
    }

    pub fn show_log(&self, lines: &[LogLine]) {
        let line = |line: &LogLine| {
            format!(
                "{} {:7} {}",
                local_time(line.at_ms, "%T"),
                word(&line.source),
                line.text
            )
        };
        self.out.show(&lines, |lines| {
            lines.iter().map(line).collect::<Vec<_>>().join("\n")
        });
        self.note_if_idle();
    }

    pub fn note_if_idle(&self) {
        if !self.control.is_attached() {
            note("Tollbar is not running. Open the app, or run `tollbar serve`.");
        }
    }
}

/// A further line, so that the owner sees which variables were taken for secrets. Empty if there
/// are none.
fn variables_of(server: &ServerView) -> String {
    let described = server
        .variables
        .iter()
        .map(|VariableView { name, value, .. }| match value {
            Some(value) => format!("{name}={value:.60} (plain)"),
            None => format!("{name} (secret)"),
        });
    match described.collect::<Vec<_>>().join(", ") {
        list if list.is_empty() => list,
        list => format!("\nVariables: {list}. Change one with --secret NAME or --plain NAME."),
    }
}

impl OptionArgs {
    fn with(self, private: Option<bool>, confinement: ConfinementArgs) -> ServerOptions {
        let OptionArgs {
            timeout: timeout_seconds,
            isolation,
            max_processes,
            idle: idle_seconds,
            stranger_calls_per_day,
            free_cost_cap,
            share_logs,
        } = self;
        ServerOptions {
            timeout_seconds,
            private,
            isolation,
            max_processes,
            idle_seconds,
            stranger_calls_per_day,
            free_cost_cap,
            share_logs,
            instructions: None,
            confinement: confinement.into_edit(),
        }
    }
}
