//! Reading, checking, quoting and saving one item's whole plan.

use tollbar_mcp::{Object, json};
use tollbar_pricing::{
    Field, Item, PlanChange, PlanDraft, PlanError, Price, Priced, Tariff, form_of, input_schema,
};
use tollbar_sale::offered;
use tollbar_upstream::Definition;

use super::{
    ArgumentView, GetPlan, PlanQuote, PlanSet, PlanView, PriceChange, Pricing, QuoteView,
    find_offered,
};
use crate::error::Error;
use crate::setup::Setup;

fn find_definition(setup: &Setup, server: &str, item: &Item) -> Result<Definition, Error> {
    let (_, upstream) = setup.server(server)?;
    find_offered(server, &upstream.status().catalog, item).cloned()
}

/// The tariff that a draft would give, if it could be saved.
pub fn draft_tariff(
    setup: &Setup,
    server: &str,
    item: &Item,
    draft: &PlanDraft,
) -> Result<Tariff, Error> {
    let schema = input_schema(item, &find_definition(setup, server, item)?.fields());
    Ok(Tariff::checked(draft.read()?, item.kind, &schema)?)
}

/// The tariff in force. It fails for an item that is hidden or paused.
pub fn current_tariff(setup: &Setup, server: &str, item: &Item) -> Result<Tariff, Error> {
    let definition = find_definition(setup, server, item)?;
    let priced = setup.stored.settings.server(server)?.prices.get(item);
    let tariff = priced
        .and_then(|priced| priced.tariff(item, &definition.fields()))
        .ok_or_else(|| hidden(item))?;
    match &tariff.misfit {
        Some(misfit) => Err(Error::invalid(
            format!(
                "{} is paused, because its plan no longer fits it. {misfit}",
                item.name
            ),
            "Change or remove what does not fit, and it is on sale again.",
        )),
        None => Ok(tariff),
    }
}

/// The plan in force, as the owner would type it.
pub fn current_draft(setup: &Setup, server: &str, item: &Item) -> Result<PlanDraft, Error> {
    let priced = setup.stored.settings.server(server)?.prices.get(item);
    Ok(PlanDraft::from(&priced.cloned().unwrap_or_default().plan))
}

/// An item's plan after a change.
///
/// Saving a plan that fits accepts the item's present schema. A change that adds nothing which
/// reads an argument is saved even if the plan does not fit, so that a plan can be mended step by
/// step. Made to many items at once, such a change accepts no schema under a plan that reads
/// arguments.
fn changed(
    before: Priced,
    change: &PlanChange,
    item: &Item,
    definition: &Definition,
    is_alone: bool,
) -> Result<Priced, PlanError> {
    let fields = definition.fields();
    let plan = change.applied_to((&before.plan).into())?.read()?;
    if !plan.reads_arguments() {
        return Ok(Priced::new(plan, &fields));
    }
    let checked = Tariff::checked(plan.clone(), item.kind, &input_schema(item, &fields));
    let must_fit = *change == PlanChange::default() || plan.reads_more_than(&before.plan);
    let accepts_schema = must_fit || is_alone && checked.is_ok();
    if !accepts_schema {
        return Ok(before.with_plan(plan));
    }
    let mut priced = Priced::new(checked?.plan, &fields);
    priced.remember(item, &fields);
    Ok(priced)
}

fn hidden(item: &Item) -> Error {
    Error::invalid(
        format!("{} is hidden, so buyers cannot call it.", item.name),
        "Give it a price first, or mark it free.",
    )
}

/// The quote for arguments as the owner typed them.
pub fn quote(tariff: &Tariff, typed: &str) -> Result<tollbar_pricing::Quote, Error> {
    let typed = Some(typed.trim())
        .filter(|text| !text.is_empty())
        .unwrap_or("{}");
    let unreadable = |error: &dyn std::fmt::Display| {
        Error::invalid(
            format!("The arguments are not a JSON object: {error}."),
            r#"Write them like {"query": "refunds"}."#,
        )
    };
    let arguments = json::compact(typed).map_err(|error| unreadable(&error))?;
    Object::parse(&arguments).map_err(|error| unreadable(&error))?;
    tariff
        .quote(&arguments)
        .map_err(|error| Error::invalid(format!("A call like this is refused: {error}."), ""))
}

fn argument_view(field: &Field) -> Option<ArgumentView> {
    let shown = |raw: &str| json::unquote(raw).unwrap_or(raw.into()).into_owned();
    Some(ArgumentView {
        name: field.name.clone(),
        kind: field.kind()?,
        choices: field
            .choices
            .iter()
            .map(|choice| shown(&choice.to_string()))
            .collect(),
        default: field.default.as_deref().map(shown),
        dearest_when_absent: !field.always_has_value,
    })
}

impl Pricing {
    pub async fn plan(&self, GetPlan { server, item }: GetPlan) -> Result<PlanView, Error> {
        let setup = self.setup.current();
        let schema = input_schema(&item, &find_definition(&setup, &server, &item)?.fields());
        let root = Field::root(item.kind, &schema);
        let draft = current_draft(&setup, &server, &item)?;
        let arguments = root
            .arguments()
            .into_iter()
            .filter_map(argument_view)
            .collect();
        Ok(PlanView {
            summary: draft.read()?.to_string(),
            draft,
            arguments,
            form: form_of(&schema),
        })
    }

    pub async fn plan_set(&self, input: PlanSet) -> Result<PriceChange, Error> {
        self.setup
            .edit(|setup| {
                let (server, upstream) = setup.server(&input.server)?;
                let catalog = upstream.status().catalog;
                let named = |item: Item| {
                    find_offered(&server.name, &catalog, &item).map(|definition| (item, definition))
                };
                let is_all = input.items.is_none();
                let chosen: Vec<_> = match input.items {
                    Some(items) => items.into_iter().map(named).collect::<Result<_, _>>()?,
                    None => offered(&catalog).collect(),
                };
                let is_alone = chosen.len() == 1;
                let mut plans = Vec::new();
                for (item, definition) in chosen {
                    let before = server.prices.get(&item).cloned().unwrap_or_default();
                    match changed(before, &input.change, &item, definition, is_alone) {
                        Ok(after) => plans.push((item, after)),
                        Err(error) if is_alone => return Err(error.into()),
                        Err(error) => {
                            return Err(error.about(&item.name).into());
                        }
                    }
                }
                let has_logs = catalog.features.logging && upstream.can_relay_logs();
                let mut saved = super::save(setup, &input.server, plans)?;
                // Putting everything on sale offers the whole server, unless the owner has chosen
                // for its log already.
                let shares_logs = &mut setup.stored.settings.server_mut(&input.server)?.shares_logs;
                if is_all && saved.price != Price::Hidden && shares_logs.is_none() {
                    *shares_logs = Some(true);
                    saved.began_sharing_logs = has_logs;
                }
                Ok(saved)
            })
            .await
    }

    pub async fn plan_quote(
        &self,
        PlanQuote {
            server,
            item,
            draft,
            arguments,
        }: PlanQuote,
    ) -> Result<QuoteView, Error> {
        let setup = self.setup.current();
        let tariff = draft.map_or_else(
            || current_tariff(&setup, &server, &item),
            |draft| draft_tariff(&setup, &server, &item, &draft),
        )?;
        tariff.plan.dearest().ok_or_else(|| hidden(&item))?;
        let list = quote(&tariff, &arguments)?;
        let reason = tollbar_sale::Quoted {
            price: list.price,
            discount_percent: 0,
            list,
        }
        .basis(&tariff)
        .to_string();
        let rule = list
            .line
            .filter(|line| *line < tariff.plan.rules.len())
            .map(|line| line as u32);
        Ok(QuoteView {
            price_micros: list.price,
            reason,
            rule,
        })
    }
}
