//! Commands about prices, and the test buyer.

use tollbar_engine::api::*;

use crate::Cli;
use crate::args::{PriceCommand, Target};
use crate::look::{Shown, table};
use crate::output::{local_time, word};

impl Cli {
    /// A name with no kind is a tool's if the server has such a tool, and otherwise whatever has it.
    pub async fn item(&self, server: &str, name: String, kind: Option<ItemKind>) -> Result<Item, Error> {
        let offered = self.control.run(PriceList { server: server.into() }).await?.items;
        let own = offered.iter().find(|item| item.name == name).map(|item| item.kind);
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
                    &self.control.run(GetPlan { server: server.clone(), item: item.clone() }).await?,
                    describe_plan,
                );
                self.note_exceptions(&server, &[item]).await?;
            }
            PriceCommand::RemoveRule { target, number } => {
                let (server, item) = self.target(target).await?;
                let mut draft = self.control.run(GetPlan { server: server.clone(), item: item.clone() }).await?.draft;
                if !(1..=draft.rules.len()).contains(&number) {
                    return Err(Error::invalid(
                        format!("{} has no rule {number}.", item.name),
                        "See `tollbar price show`.",
                    ));
                }
                draft.rules.remove(number - 1);
                let change =
                    self.control.run(PlanSet { server: server.clone(), plans: vec![ItemPlan { item, draft }] }).await?;
                self.show_change(&server, &change).await?;
            }
            PriceCommand::Quote { target, arguments } => {
                let (server, item) = self.target(target).await?;
                let quote = self.control.run(PlanQuote { server, item, draft: None, arguments }).await?;
                self.out.show(&quote, |quote| format!("{}\n{}", quote.price_micros, quote.reason));
            }
            PriceCommand::History { server, name, kind } => {
                let item = match name {
                    Some(name) => Some(self.item(&server, name, kind.kind).await?),
                    None => None,
                };
                self.out.show(&self.control.run(PriceHistory { server, item }).await?, |edits| edit_table(edits));
            }
            PriceCommand::Undo { server, id } => {
                self.out.show(&self.control.run(PriceUndo { server, id }).await?, |edit| {
                    edit_table(std::slice::from_ref(edit))
                });
            }
            PriceCommand::List { server } => {
                self.out.show(&self.control.run(PriceList { server }).await?.items, |items| {
                    let rows = items.iter().map(|item| {
                        let mut price = match item.rules + item.free_per_day {
                            0 => item.price.to_string(),
                            _ => item.summary.trim_end_matches('.').into(),
                        };
                        price += &match item.dearest_micros {
                            Some(dearest) => format!(" (schema changed, so every call costs {dearest})"),
                            None if item.schema_changed => " (schema changed)".into(),
                            None => if item.is_new { " (new)" } else { "" }.into(),
                        };
                        [
                            item.kind.as_str().into(),
                            item.name.clone(),
                            price,
                            item.day.calls.to_string(),
                            item.day.earned_micros.to_string(),
                        ]
                    });
                    table(["KIND", "NAME", "PRICE", "24 H CALLS", "24 H EARNED"], rows, "The server offers nothing.")
                })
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
        let trial = self.control.run(TryCall { server, item, arguments }).await?;
        self.out.show(&trial, |trial| {
            let steps = trial.steps.iter().filter(|step| step.ok).zip(1..);
            let steps = steps.map(|(step, number)| format!("{number}. {}. {}", step.title, step.detail));
            steps.chain(trial.result.iter().map(|result| format!("\n{result}"))).collect::<Vec<_>>().join("\n")
        });
        let failed = trial.steps.iter().find(|step| !step.ok);
        failed.map_or(Ok(()), |step| Err(Error::invalid(format!("{}. {}", step.title, step.detail), "")))
    }
}

fn describe_plan(PlanView { draft, summary, arguments }: &PlanView) -> Shown {
    let rules = draft.read().map(|plan| plan.rules).unwrap_or_default();
    let mut lines = vec![summary.clone()];
    lines.extend(rules.iter().zip(1..).map(|(rule, number)| format!("Rule {number}: {rule}")));
    lines.extend((!draft.cost.is_empty()).then(|| format!("Your cost per call: ${}", draft.cost)));
    let rows = arguments.iter().map(|argument| {
        let absent = if argument.dearest_when_absent { "the dearest price" } else { "(required)" };
        let absent = argument.default.clone().unwrap_or(absent.into());
        [argument.name.clone(), word(&argument.kind), absent, argument.choices.join(", ")]
    });
    let arguments =
        table(["ARGUMENT", "KIND", "WHEN ABSENT", "ONE OF"], rows, "It has no arguments that a rule can read.");
    Shown::from(lines.join("\n")).then(arguments)
}

fn edit_table(edits: &[PriceEditView]) -> Shown {
    let rows = edits.iter().flat_map(|edit| {
        let id = edit.undoes.map_or(edit.id.to_string(), |undone| format!("{} (undoes {undone})", edit.id));
        let row = move |own: &ItemEditView| {
            [id.clone(), local_time(edit.at_ms, "%F %R"), own.item.name.clone(), own.before.clone(), own.after.clone()]
        };
        edit.items.iter().map(row)
    });
    table(["CHANGE", "TIME", "NAME", "BEFORE", "AFTER"], rows, "No price has been changed yet.")
}
