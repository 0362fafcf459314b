//! Commands about prices, and the test buyer.

use tollbar_engine::api::*;

use crate::Cli;
use crate::args::{PriceCommand, Target};
use crate::output::{local_time, note, word};
use crate::terminal::{SafeText, table};

impl Cli {
    /// A name with no kind is a tool's if the server has such a tool, and otherwise whatever has
    /// it.
    pub async fn item(
        &self,
        server: &str,
        name: String,
        kind: Option<ItemKind>,
    ) -> Result<Item, Error> {
        let offered = self
            .control
            .run(PriceList {
                server: server.into(),
            })
            .await?
            .items;
        let own = offered
            .iter()
            .find(|item| item.name == name)
            .map(|item| item.kind);
        let guess = match name.contains(':') {
            true if name.contains('{') => ItemKind::Template,
            true => ItemKind::Resource,
            false => ItemKind::Tool,
        };
        Ok(Item::new(kind.or(own).unwrap_or(guess), name))
    }

    async fn target(&self, Target { server, name, kind }: Target) -> Result<(String, Item), Error> {
        let item = self.item(&server, name, kind.kind).await?;
        Ok((server, item))
    }

    pub async fn price(&self, command: PriceCommand) -> Result<(), Error> {
        match command {
            PriceCommand::Set(args) => self.set_price(*args).await?,
            PriceCommand::Show(target) => {
                let (server, item) = self.target(target).await?;
                self.out.show(
                    &self
                        .control
                        .run(GetPlan {
                            server: server.clone(),
                            item: item.clone(),
                        })
                        .await?,
                    describe_plan,
                );
                self.note_exceptions(&server, &[item]).await?;
            }
            PriceCommand::RemoveRule { target, number } => {
                let (server, item) = self.target(target).await?;
                let change = PlanChange {
                    rules: Some(RulesChange::Remove { number }),
                    ..PlanChange::default()
                };
                let saved = self
                    .control
                    .run(PlanSet {
                        server: server.clone(),
                        items: Some(vec![item]),
                        change,
                    })
                    .await?;
                self.show_change(&server, &saved).await?;
            }
            PriceCommand::Accept {
                server,
                names,
                kind,
            } => self.accept_schemas(server, names, kind.kind).await?,
            PriceCommand::Quote { target, arguments } => {
                let (server, item) = self.target(target).await?;
                let quote = self
                    .control
                    .run(PlanQuote {
                        server,
                        item,
                        draft: None,
                        arguments,
                    })
                    .await?;
                self.out.show(&quote, |quote| {
                    format!("{}\n{}", quote.price_micros, quote.reason)
                });
            }
            PriceCommand::History { server, name, kind } => {
                let item = match name {
                    Some(name) => Some(self.item(&server, name, kind.kind).await?),
                    None => None,
                };
                self.out.show(
                    &self.control.run(PriceHistory { server, item }).await?,
                    |edits| edit_table(edits),
                );
            }
            PriceCommand::Undo { server, id } => {
                self.out
                    .show(&self.control.run(PriceUndo { server, id }).await?, |edit| {
                        edit_table(std::slice::from_ref(edit))
                    });
            }
            PriceCommand::List { server } => {
                let items = self
                    .control
                    .run(PriceList {
                        server: server.clone(),
                    })
                    .await?
                    .items;
                self.out.show(&items, |items| price_table(items));
                self.note_unlisted(&server).await?;
            }
        }
        Ok(())
    }

    /// With no names, it takes every item whose schema has changed and that is still on sale.
    async fn accept_schemas(
        &self,
        server: String,
        names: Vec<String>,
        kind: Option<ItemKind>,
    ) -> Result<(), Error> {
        let mut items = Vec::new();
        for name in names {
            items.push(self.item(&server, name, kind).await?);
        }
        if items.is_empty() {
            let offered = self
                .control
                .run(PriceList {
                    server: server.clone(),
                })
                .await?
                .items;
            let changed = offered
                .into_iter()
                .filter(|item| item.schema_changed && !item.paused);
            items = changed
                .map(|item| Item::new(item.kind, item.name))
                .collect();
        }
        if items.is_empty() {
            self.out.show(&(), |()| "Nothing on sale has changed.");
            return Ok(());
        }
        let saved = self
            .control
            .run(PlanSet {
                server,
                items: Some(items),
                change: PlanChange::default(),
            })
            .await?;
        self.out.show(&saved, |saved| {
            let names: Vec<&str> = saved.items.iter().map(|item| &*item.name).collect();
            format!("Accepted {}.", names.join(", "))
        });
        Ok(())
    }

    /// Says so if what a server offers is only a part of it.
    pub async fn note_unlisted(&self, server: &str) -> Result<(), Error> {
        for warning in self.control.run(GetStatus {}).await?.catalog_warnings {
            if warning.kind == CatalogWarningKind::Unlisted
                && warning.server.eq_ignore_ascii_case(server)
            {
                note(warning);
            }
        }
        Ok(())
    }

    pub async fn try_call(
        &self,
        server: String,
        name: String,
        kind: Option<ItemKind>,
        arguments: String,
    ) -> Result<(), Error> {
        let item = self.item(&server, name, kind).await?;
        let trial = self
            .control
            .run(TryCall {
                server,
                item,
                arguments,
            })
            .await?;
        self.out.show(&trial, |trial| {
            let steps = trial.steps.iter().filter(|step| step.ok).zip(1..);
            let steps =
                steps.map(|(step, number)| format!("{number}. {}. {}", step.title, step.detail));
            steps
                .chain(trial.result.iter().map(|result| format!("\n{result}")))
                .collect::<Vec<_>>()
                .join("\n")
        });
        let failed = trial.steps.iter().find(|step| !step.ok);
        failed.map_or(Ok(()), |step| {
            Err(Error::invalid(
                format!("{}. {}", step.title, step.detail),
                "",
            ))
        })
    }
}

fn price_table(items: &[ItemView]) -> SafeText {
    let rows = items.iter().map(|item| {
        let price = match item.rules + item.free_per_day {
            0 => item.price.to_string(),
            _ => item.summary.trim_end_matches('.').into(),
        };
        let flag = match item {
            ItemView { paused: true, .. } => " (schema changed, paused)",
            ItemView {
                schema_changed: true,
                ..
            } => " (schema changed)",
            ItemView { is_new: true, .. } => " (new)",
            _ => "",
        };
        let DayFigures {
            calls,
            earned_micros,
            ..
        } = item.day;
        [
            item.kind.as_str().into(),
            item.name.clone(),
            price + flag,
            calls.to_string(),
            earned_micros.to_string(),
        ]
    });
    let shown = table(
        ["KIND", "NAME", "PRICE", "24 H CALLS", "24 H EARNED"],
        rows,
        "The server offers nothing.",
    );
    let details = items
        .iter()
        .filter_map(|item| Some(format!("{}: {}", item.name, item.schema_detail.as_ref()?)));
    details.fold(shown, SafeText::then)
}

fn describe_plan(
    PlanView {
        draft,
        summary,
        arguments,
        ..
    }: &PlanView,
) -> SafeText {
    let rules = draft.read().map(|plan| plan.rules).unwrap_or_default();
    let mut lines = vec![summary.clone()];
    lines.extend(
        rules
            .iter()
            .zip(1..)
            .map(|(rule, number)| format!("Rule {number}: {rule}")),
    );
    lines.extend((!draft.cost.is_empty()).then(|| format!("Your cost per call: ${}", draft.cost)));
    let rows = arguments.iter().map(|argument| {
        let absent = if argument.dearest_when_absent {
            "the dearest price"
        } else {
            "(required)"
        };
        let absent = argument.default.clone().unwrap_or(absent.into());
        [
            argument.name.clone(),
            word(&argument.kind),
            absent,
            argument.choices.join(", "),
        ]
    });
    let arguments = table(
        ["ARGUMENT", "KIND", "WHEN ABSENT", "ONE OF"],
        rows,
        "It has no arguments that a rule can read.",
    );
    SafeText::from(lines.join("\n")).then(arguments)
}

fn edit_table(edits: &[PriceEditView]) -> SafeText {
    let rows = edits.iter().flat_map(|edit| {
        let id = edit.undoes.map_or(edit.id.to_string(), |undone| {
            format!("{} (undoes {undone})", edit.id)
        });
        let row = move |own: &ItemEditView| {
            [
                id.clone(),
                local_time(edit.at_ms, "%F %R"),
                own.item.name.clone(),
                own.before.clone(),
                own.after.clone(),
            ]
        };
        edit.items.iter().map(row)
    });
    table(
        ["CHANGE", "TIME", "NAME", "BEFORE", "AFTER"],
        rows,
        "No price has been changed yet.",
    )
}
