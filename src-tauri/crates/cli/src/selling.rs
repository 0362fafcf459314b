//! Commands about what is sold: servers, prices and publishing.

use tollbar_engine::api::*;
use tollbar_money::Mode;

use crate::Cli;
use crate::args::{self, PriceCommand, PublishCommand, ServerCommand, SourceArgs, UnpublishCommand};
use crate::output::{self, local_time, note, table, word};

impl Cli {
    pub async fn status(&self) -> Result<(), Error> {
        self.out.show(&self.control.run(GetStatus {}).await?, |status| {
            let state = |listening, problem: &Option<Error>| match problem {
                Some(problem) => problem.message.clone(),
                None => if listening { "listening" } else { "not running" }.into(),
            };
            let public = status.public.as_ref().map_or("none".into(), |public| {
                format!("{} on port {} ({})", public.address, public.port, state(public.listening, &public.problem))
            });
            let local = state(status.local.listening, &status.local.problem);
            format!(
                "Data folder  {}\nLocal        {} ({local})\nPublic       {public}",
                status.data_dir, status.local.url
            )
        });
        Ok(())
    }

    pub async fn server(&self, command: ServerCommand) -> Result<(), Error> {
        let control = &self.control;
        match command {
            ServerCommand::Add { name, source, timeout: timeout_seconds, private } => {
                let added =
                    control.run(ServerAdd { name, source: source.resolve()?, timeout_seconds, private }).await?;
                self.out.show(&added, |ServerView { name, tools, url, .. }| {
                    format!("Added {name} in test mode at {url}.\nTools: {tools}, hidden until you price them. See `tollbar price list {name}`.")
                });
                self.note_if_idle();
            }
            ServerCommand::Set { name: server, timeout: timeout_seconds, private } => {
                let changed = control.run(ServerUpdate { server, source: None, timeout_seconds, private }).await?;
                self.out.show(&changed, |server| {
                    let access = if server.private { "private" } else { "not private" };
                    format!("{} is {access}, and its calls may take {} seconds.", server.name, server.timeout_seconds)
                });
            }
            ServerCommand::List => self.out.show(&control.run(ServerList {}).await?, |servers| {
                let rows = servers.iter().map(|server| {
                    let runs = server
                        .command_line
                        .clone()
                        .or(server.sample.as_ref().map(|sample| format!("({sample} sample)")));
                    let url = server.public_url.as_ref().unwrap_or(&server.url);
                    [
                        server.name.clone(),
                        word(&server.state),
                        word(&server.mode),
                        url.clone(),
                        runs.unwrap_or_default(),
                    ]
                });
                table(
                    ["NAME", "STATE", "MODE", "URL", "COMMAND"],
                    rows,
                    "No servers yet. Try `tollbar server add docs --sample docs`.",
                )
            }),
            ServerCommand::Start { name: server } => {
                self.out
                    .show(&control.run(ServerStart { server }).await?, |server| format!("Started {}.", server.name));
                self.note_if_idle();
            }
            ServerCommand::Stop { name: server } => {
                self.out.show(&control.run(ServerStop { server }).await?, |server| format!("Stopped {}.", server.name));
            }
            ServerCommand::Remove { name } => {
                let removed = control.run(ServerRemove { server: name.clone() }).await;
                self.out.show(&removed?, |()| format!("Removed {name}. Its sales stay in the ledger."));
            }
            ServerCommand::Logs { name: server } => {
                self.out.show(&control.run(ServerLogs { server }).await?, |lines| {
                    let line = |line: &LogLine| {
                        format!("{} {:7} {}", local_time(line.at_ms, "%T"), word(&line.source), line.text)
                    };
                    lines.iter().map(line).collect::<Vec<_>>().join("\n")
                });
                self.note_if_idle();
            }
            ServerCommand::Mode { name: server, mode } => {
                let changed = control.run(ServerMode { server, mode: args::mode(mode == "live") }).await?;
                self.out.show(&changed, |server| format!("{} is in {} mode.", server.name, server.mode));
                if !changed.payable {
                    note("Buyers have no way to pay yet. Add one with `tollbar rail add custom --live`.");
                }
            }
        }
        Ok(())
    }

    pub async fn price(&self, command: PriceCommand) -> Result<(), Error> {
        match command {
            PriceCommand::Set { server, tool, price, all } => {
                let price = price.or(all).unwrap_or_default();
                // A shell turns an unquoted $0.05 into its own name followed by ".05".
                let was_expanded = price.contains("sh.");
                let change = self.control.run(PriceSet { server, item: tool.map(Item::tool), price }).await;
                let change = change.map_err(|error| match was_expanded {
                    true => Error::invalid(error.message, "Your shell replaced the $0. Leave out the dollar sign."),
                    false => error,
                })?;
                self.out.show(&change, |PriceChange { price, items }| match &items[..] {
                    [item] => format!("{} is now {price}.", item.name),
                    _ => format!("All {} are now {price}.", items.len()),
                });
            }
            PriceCommand::List { server } => {
                self.out.show(&self.control.run(PriceList { server }).await?.items, |items| {
                    let rows = items.iter().map(|item| {
                        let price = format!("{}{}", item.price, if item.is_new { " (new)" } else { "" });
                        [item.name.clone(), price, item.day.calls.to_string(), item.day.earned_micros.to_string()]
                    });
                    table(["TOOL", "PRICE", "24 H CALLS", "24 H EARNED"], rows, "The server offers no tools.")
                })
            }
        }
        Ok(())
    }

    pub async fn try_call(&self, server: String, tool: String, arguments: String) -> Result<(), Error> {
        let trial = self.control.run(TryCall { server, tool, arguments }).await?;
        self.out.show(&trial, |trial| {
            let steps = trial.steps.iter().filter(|step| step.ok).zip(1..);
            let steps = steps.map(|(step, number)| format!("{number}. {}. {}", step.title, step.detail));
            steps.chain(trial.result.iter().map(|result| format!("\n{result}"))).collect::<Vec<_>>().join("\n")
        });
        let failed = trial.steps.iter().find(|step| !step.ok);
        failed.map_or(Ok(()), |step| Err(Error::invalid(format!("{}. {}", step.title, step.detail), "")))
    }

    pub async fn publish(&self, command: PublishCommand) -> Result<(), Error> {
        match command {
            PublishCommand::Address { url: address, port } => {
                let public = self.control.run(PublishAddress { address, port }).await?;
                self.out.show(&public, |PublicListener { address, port, .. }| {
                    format!("Point {address} at http://127.0.0.1:{port}, keeping the Host header.")
                });
                self.note_if_idle();
            }
            PublishCommand::Server { name: server, remembers } => {
                let published = self.control.run(PublishServer { server, remembers }).await?;
                self.out.show(&published, |server| match &server.public_url {
                    Some(url) => format!("{} is published at {url}.", server.name),
                    None => format!(
                        "{} is published, but there is no public address yet. See `tollbar publish address`.",
                        server.name
                    ),
                });
                if published.mode == Mode::Test {
                    note("It is in test mode, so it answers only keys that you issue there.");
                }
            }
        }
        Ok(())
    }

    pub async fn unpublish(&self, command: UnpublishCommand) -> Result<(), Error> {
        match command {
            UnpublishCommand::Address => {
                self.out
                    .show(&self.control.run(UnpublishAddress {}).await?, |()| "The public listener is closed.".into());
            }
            UnpublishCommand::Server { name: server } => {
                let changed = self.control.run(UnpublishServer { server }).await?;
                self.out.show(&changed, |server| format!("{} answers on this computer only.", server.name));
            }
        }
        Ok(())
    }

    pub fn note_if_idle(&self) {
        if !self.control.is_attached() {
            output::note("Tollbar is not running. Open the app, or run `tollbar serve`.");
        }
    }
}

impl SourceArgs {
    /// The owner of the data folder may be another process, so this terminal's folder and `PATH` go along.
    fn resolve(self) -> Result<Source, Error> {
        if let Some(sample) = self.sample {
            return Ok(Source::Sample { sample });
        }
        let env = self.env.into_iter().map(|entry| match entry.split_once('=') {
            Some((name, value)) => Ok((name.to_owned(), Some(value.to_owned()))),
            None => match std::env::var(&entry) {
                Ok(value) => Ok((entry, Some(value))),
                // It may be a secret that was pasted without its name, so it is not repeated in full.
                Err(_) => Err(Error::invalid(
                    format!("--env {entry:.12}… has no value, and is not set in this shell."),
                    "Write it as NAME=VALUE.",
                )),
            },
        });
        let cwd = std::path::absolute(self.cwd.unwrap_or(".".into()));
        let cwd = cwd
            .map_err(|error| Error::invalid(format!("The folder cannot be used: {error}."), "Name one with --cwd."))?;
        let mut words = self.command.into_iter();
        Ok(Source::Command {
            command: words.next().unwrap_or_default(),
            args: words.collect(),
            env: env.collect::<Result<_, _>>()?,
            cwd: Some(cwd.display().to_string()),
            search_path: std::env::var("PATH").ok(),
        })
    }
}
