//! Commands about the listeners, and what is published on the public one.

use tollbar_engine::api::*;
use tollbar_money::Mode;

use crate::Cli;
use crate::args::{PublishCommand, UnpublishCommand};
use crate::output::{choose, note, word};

impl Cli {
    pub async fn status(&self) -> Result<(), Error> {
        self.out.show(&self.control.run(GetStatus {}).await?, |status| {
            let state = |listening: bool, problem: &Option<Error>| match problem {
                Some(problem) => problem.message.clone(),
                None if !listening => "not running".into(),
                None if status.pause.is_some() || status.ledger_problem.is_some() => "not selling".into(),
                None => "listening".into(),
            };
            let public = status.public.as_ref().map_or("none".into(), |public| {
                format!("{} on port {} ({})", public.address, public.port, state(public.listening, &public.problem))
            });
            let second_host = status.public.iter().flat_map(|public| &public.sign_in_address);
            let sign_in: String = second_host.map(|address| format!("\nSign-in      {address}")).collect();
            let local = state(status.local.listening, &status.local.problem);
            let tunnel = status.public.iter().flat_map(|public| &public.tunnel);
            let tunnel: String = tunnel.map(|tunnel| format!("\nTunnel       {}", word(&tunnel.state))).collect();
            let problems = status.public.iter().flat_map(|public| &public.tunnel).flat_map(|tunnel| &tunnel.problem);
            let problems =
                problems.chain(&status.ledger_problem).chain(&status.wallet_problem).map(ToString::to_string);
            let problems: String = problems
                .chain(status.pause.iter().map(|pause| pause.explanation.clone()))
                .chain(status.catalog_warnings.iter().map(ToString::to_string))
                .chain(status.confinement_notices.iter().map(ToString::to_string))
                .map(|text| format!("\n\n{text}"))
                .collect();
            format!(
                "Data folder  {}\nLocal        {} ({local})\nPublic       {public}{sign_in}{tunnel}{problems}",
                status.data_dir, status.local.url
            )
        });
        Ok(())
    }

    pub async fn publish(
        &self,
        command: PublishCommand,
        secret: Option<String>,
    ) -> Result<(), Error> {
        match command {
            PublishCommand::Address {
                url: address,
                port,
                forwarding,
            } => {
                let public = self
                    .control
                    .run(PublishAddress {
                        address,
                        port,
                        forwarding,
                    })
                    .await?;
                self.out
                    .show(&public, |PublicListener { address, port, .. }| {
                        format!(
                            "Point {address} at http://127.0.0.1:{port}, keeping the Host header."
                        )
                    });
                self.note_about(&public);
            }
            PublishCommand::SignInAddress { url } => self.set_sign_in_address(Some(url)).await?,
            PublishCommand::Tunnel { kind, port } => self.tunnel(kind, port, secret).await?,
            PublishCommand::Logs => self.show_log(&self.control.run(TunnelLogs {}).await?),
            PublishCommand::Snippets { server, client } => self.snippets(server, client).await?,
            PublishCommand::ServerJson { server } => {
                let unlisted = || {
                    Error::invalid(
                        format!("{server} is not published at a lasting https address."),
                        "See `tollbar publish --help`.",
                    )
                };
                let text = self
                    .control
                    .run(GetSnippets {
                        server: server.clone(),
                    })
                    .await?
                    .server_json
                    .ok_or_else(unlisted)?;
                self.out
                    .show(&serde_json::from_str::<serde_json::Value>(&text)?, |_| {
                        &text
                    });
            }
            PublishCommand::Server {
                name: server,
                remembers,
                keeps,
                confinement,
            } => {
                let remembers = self.remembers(&server, remembers, keeps).await?;
                let published = self
                    .control
                    .run(PublishServer {
                        server,
                        remembers,
                        confinement: confinement.into_edit(),
                    })
                    .await?;
                self.out.show(&published, |server| match &server.public_url {
                    Some(url) => format!("{} is published at {url}.", server.name),
                    None => format!(
                        "{} is published, but there is no public address yet. See `tollbar publish address`.",
                        server.name
                    ),
                });
                if let Some(url) = &published.sign_in_url
                    && published.public_url.is_some()
                {
                    note(format_args!(
                        "People in Claude, ChatGPT and other apps sign in at {url}."
                    ));
                }
                self.note_reach(&published).await;
                if self.control.is_attached() && published.state != ServerState::Running {
                    note("It is not running, so nobody can call it or buy credit for it.");
                }
                self.note_if_idle();
                if published.mode == Mode::Test {
                    note("It is in test mode, so it answers only keys that you issue there.");
                }
            }
        }
        Ok(())
    }

    async fn set_sign_in_address(&self, address: Option<String>) -> Result<(), Error> {
        self.report(PublishSignInAddress { address }, |public| {
            let origin = public.sign_in_address.as_ref().unwrap_or(&public.address);
            format!("Apps sign in at {origin}/connect/NAME.")
        })
        .await
    }

    pub fn note_about(&self, public: &PublicListener) {
        if public.forwarding == Forwarding::None {
            note(
                "Callers who have never paid share one allowance and one set of limits. To tell them apart, see --forwarding.",
            );
        }
        self.note_if_idle();
    }

    async fn snippets(&self, server: String, client: Option<String>) -> Result<(), Error> {
        let all = self.control.run(GetSnippets { server }).await?.snippets;
        let Some(client) = client else {
            let titled =
                |Snippet { client, hint, text }: &Snippet| format!("# {client}. {hint}:\n{text}");
            self.out.show(&all, |all| {
                all.iter().map(titled).collect::<Vec<_>>().join("\n\n")
            });
            return Ok(());
        };
        let plain = |name: &str| name.to_lowercase().replace([' ', '-'], "");
        match all
            .iter()
            .filter(|snippet| plain(&snippet.client).starts_with(&plain(&client)))
            .collect::<Vec<_>>()[..]
        {
            [snippet] => self.out.show(snippet, |snippet| snippet.text.clone()),
            _ => {
                let names: Vec<&str> = all.iter().map(|snippet| &*snippet.client).collect();
                return Err(Error::invalid(
                    format!("\"{client}\" does not name one client."),
                    format!("They are: {}.", names.join(", ")),
                ));
            }
        }
        Ok(())
    }

    pub async fn unpublish(&self, command: UnpublishCommand) -> Result<(), Error> {
        match command {
            UnpublishCommand::Address => {
                let before = self.control.run(GetStatus {}).await?.public;
                self.out.show(
                    &self.control.run(UnpublishAddress {}).await?,
                    |()| match before {
                        Some(_) => "The public listener is closed.",
                        None => "There is no public address, so nothing changed.",
                    },
                );
            }
            UnpublishCommand::SignInAddress => self.set_sign_in_address(None).await?,
            UnpublishCommand::Server { name: server } => {
                let changed = self.control.run(UnpublishServer { server }).await?;
                self.out.show(&changed, |server| {
                    format!("{} answers on this computer only.", server.name)
                });
                if changed.grants.is_some() {
                    note(format_args!(
                        "It stays confined, with its private home. To end that, run `tollbar server set {} --confine no`.",
                        changed.name
                    ));
                }
            }
        }
        Ok(())
    }

    /// Asks whatever the options left open.
    async fn remembers(
        &self,
        name: &str,
        remembers: Option<bool>,
        keeps: Option<String>,
    ) -> Result<Remembers, Error> {
        let servers = self.control.run(ServerList {}).await?;
        let Some(server) = servers.iter().find(|server| server.name == name) else {
            return Ok(Remembers::Nothing);
        };
        let remembers = match (remembers, &keeps) {
            (Some(false), Some(_)) => {
                return Err(Error::invalid(
                    "A server that remembers nothing keeps nothing.",
                    "Leave out --keeps.",
                ));
            }
            (Some(remembers), _) => remembers,
            (None, Some(_)) => true,
            (None, None) => {
                let question = format!(
                    "Does {name} remember anything between calls, such as notes, a login or files that it wrote?"
                );
                choose(&question, "--remembers", &["yes", "no"])? == "yes"
            }
        };
        let question = format!(
            "Where does {name} keep what it remembers: only in memory, in files, or elsewhere, such as in a database? Separate processes still share files."
        );
        Ok(match keeps.as_deref() {
            _ if !remembers => Remembers::Nothing,
            None if server.uses_buyer_dir => Remembers::InFiles,
            // Wherever it keeps it, the engine's refusal says what to do first.
            None if server.isolation != Isolation::PerBuyer => Remembers::InMemory,
            keeps => match keeps.map_or_else(
                || choose(&question, "--keeps", &["memory", "files", "elsewhere"]),
                Ok,
            )? {
                "memory" => Remembers::InMemory,
                "files" => Remembers::InFiles,
                _ => Remembers::Elsewhere,
            },
        })
    }
}
