//! Reading, checking, quoting and saving one item's whole plan.

use tollbar_mcp::{Object, json};
use tollbar_pricing::{Field, Priced, Tariff, input_schema};
use tollbar_upstream::Definition;

use super::prices::{self, find_offered};
use crate::Engine;
use crate::api::*;
use crate::setup::Setup;

impl Setup {
    fn definition(&self, server: &str, item: &Item) -> Result<Definition, Error> {
        find_offered(server, &self.server(server)?.1.status().catalog, item).cloned()
    }

    /// The tariff that a draft would give, if it could be saved.
    pub(super) fn checked(&self, server: &str, item: &Item, draft: &PlanDraft) -> Result<Tariff, Error> {
        let schema = input_schema(item, &self.definition(server, item)?.fields());
        Ok(Tariff::checked(draft.read()?, item.kind, &schema)?)
    }

    /// Rules can always be taken away, even if those that are left do not fit the tool either.
    fn priced(&self, server: &str, item: &Item, draft: &PlanDraft) -> Result<Priced, Error> {
        let (before, plan) = (self.server(server)?.0.prices.get(item).cloned().unwrap_or_default(), draft.read()?);
        let mut kept = before.plan.rules.iter();
        let only_removes = plan.base == before.plan.base
            && plan.rules.len() < kept.len()
            && plan.rules.iter().all(|rule| kept.any(|old| old == rule));
        match self.checked(server, item, draft) {
            Err(_) if only_removes => Ok(Priced { plan, ..before }),
            checked => Ok(Priced::new(checked?.plan, &self.definition(server, item)?.fields())),
        }
    }

    /// The tariff in force.
    pub(super) fn tariff(&self, server: &str, item: &Item) -> Result<Tariff, Error> {
        let (definition, priced) = (self.definition(server, item)?, self.server(server)?.0.prices.get(item));
        priced.and_then(|priced| priced.tariff(item, &definition.fields())).ok_or_else(|| hidden(item))
    }

    pub(super) fn draft(&self, server: &str, item: &Item) -> Result<PlanDraft, Error> {
        Ok((&self.server(server)?.0.prices.get(item).cloned().unwrap_or_default().plan).into())
    }
}

fn hidden(item: &Item) -> Error {
    Error::invalid(
        format!("{} is hidden, so buyers cannot call it.", item.name),
        "Give it a price first, or mark it free.",
    )
}

/// The quote for arguments as the owner typed them.
pub fn quote(tariff: &Tariff, typed: &str) -> Result<tollbar_pricing::Quote, Error> {
    let typed = Some(typed.trim()).filter(|text| !text.is_empty()).unwrap_or("{}");
    let unreadable = |error: &dyn std::fmt::Display| {
        Error::invalid(
            format!("The arguments are not a JSON object: {error}."),
            r#"Write them like {"query": "refunds"}."#,
        )
    };
    let arguments = json::compact(typed).map_err(|error| unreadable(&error))?;
    Object::parse(&arguments).map_err(|error| unreadable(&error))?;
    tariff.quote(&arguments).map_err(|error| Error::invalid(format!("A call like this is refused: {error}."), ""))
}

fn argument_view(field: &Field) -> Option<ArgumentView> {
    let shown = |raw: &str| json::unquote(raw).unwrap_or(raw.into()).into_owned();
    Some(ArgumentView {
        name: field.name.clone(),
        kind: field.kind()?,
        choices: field.choices.iter().map(|choice| shown(&choice.to_string())).collect(),
        default: field.default.as_deref().map(shown),
        dearest_when_absent: !field.always_has_value,
    })
}

impl Engine {
    pub(crate) async fn plan(&self, GetPlan { server, item }: GetPlan) -> Result<PlanView, Error> {
        let setup = self.setup();
        let root = Field::root(item.kind, &input_schema(&item, &setup.definition(&server, &item)?.fields()));
        let draft = setup.draft(&server, &item)?;
        let arguments = root.arguments().into_iter().filter_map(argument_view).collect();
        Ok(PlanView { summary: draft.read()?.to_string(), draft, arguments })
    }

    pub(crate) async fn plan_set(&self, PlanSet { server, plans }: PlanSet) -> Result<PriceChange, Error> {
        self.edit(|setup| {
            let checked = |ItemPlan { item, draft }: &ItemPlan| {
                let named = |error: Error| Error { message: format!("{}: {}", item.name, error.message), ..error };
                let priced = setup
                    .priced(&server, item, draft)
                    .map_err(|error| if plans.len() > 1 { named(error) } else { error });
                Ok((item.clone(), priced?))
            };
            let plans = plans.iter().map(checked).collect::<Result<_, Error>>()?;
            prices::save(setup, &server, plans)
        })
        .await
    }

    pub(crate) async fn plan_quote(
        &self,
        PlanQuote { server, item, draft, arguments }: PlanQuote,
    ) -> Result<QuoteView, Error> {
        let setup = self.setup();
        let tariff =
            draft.map_or_else(|| setup.tariff(&server, &item), |draft| setup.checked(&server, &item, &draft))?;
        tariff.plan.dearest().ok_or_else(|| hidden(&item))?;
        let list = quote(&tariff, &arguments)?;
        let reason =
            tollbar_gateway::Quoted { price: list.price, discount_percent: 0, list }.basis(&tariff).to_string();
        let rule = list.line.filter(|line| *line < tariff.plan.rules.len()).map(|line| line as u32);
        Ok(QuoteView { price_micros: list.price, reason, rule })
    }
}
