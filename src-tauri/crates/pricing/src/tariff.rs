//! A plan made ready for calls, and the quote that it gives each.

use serde_json::Value;
use tollbar_money::Micros;

use crate::gauge::{Gauge, Gauges, Test};
use crate::measure::{self, Measure};
use crate::reading::{Branch, Doubt};
use crate::{ArgumentError, Field, ItemKind, Plan, PlanError, Price, Rule, reach};

/// With the base price, each has a bit in [`Quote::lines`].
const MAX_RULES: usize = 50;
const MAX_CONDITIONS: usize = 4;

#[derive(Debug)]
pub struct Tariff {
    pub plan: Plan,
    pub dearest: Micros,
    /// Why the plan no longer fits its item's schema. The item is then paused: no call gets a quote.
    pub misfit: Option<PlanError>,
    /// The rules, then the base price.
    lines: Vec<Line>,
    pub(crate) gauges: Vec<Gauge>,
    root: Option<Branch>,
}

/// Why a call has no price.
#[derive(Debug, PartialEq, thiserror::Error)]
pub enum QuoteError {
    #[error("its plan no longer fits its arguments")]
    Paused,
    #[error(transparent)]
    Arguments(#[from] ArgumentError),
}

#[derive(Debug)]
struct Line {
    tests: Vec<Test>,
    price: Price,
    /// The gauge that counts the price's units.
    unit: Option<usize>,
}

/// What one call costs. It stands for that call even if the plan changes while it runs.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Quote {
    pub price: Micros,
    /// The rule that set the price, from 0; one past the last for the base price.
    pub line: Option<usize>,
    /// A bit for each line that might have applied. With the most units that any of them counted, it is
    /// enough to price the call again.
    pub lines: u64,
    pub most_units: Option<i64>,
    /// Those of the line that set the price.
    pub units: Option<i64>,
    doubt: Option<(usize, Doubt)>,
}

impl Tariff {
    /// `measures` tell how the plan has read its arguments under earlier schemas.
    pub(crate) fn new(
        plan: Plan,
        kind: ItemKind,
        schema: &Value,
        measures: &[Measure],
    ) -> Result<Tariff, PlanError> {
        if plan.rules.len() > MAX_RULES {
            return Err(PlanError::new(format!(
                "A price can have {MAX_RULES} rules at most."
            )));
        }
        let root = Field::root(kind, schema);
        let mut gauges = Gauges::new(&root);
        let mut lines = Vec::new();
        for (index, rule) in plan.rules.iter().enumerate() {
            lines.push(Line::of_rule(rule, &mut gauges).map_err(|error| error.in_rule(index))?);
        }
        lines.push(Line::new(Vec::new(), &plan.base, &mut gauges)?);
        let mut gauges = gauges.all;
        for gauge in &mut gauges {
            measure::hold_to(measures, gauge)?;
        }
        let root = Branch::new(&root, &[], &gauges);
        Ok(Tariff {
            dearest: dearest(&plan),
            plan,
            misfit: None,
            lines,
            gauges,
            root,
        })
    }

    /// For a plan that is about to be saved.
    pub fn checked(plan: Plan, kind: ItemKind, schema: &Value) -> Result<Tariff, PlanError> {
        let tariff = Tariff::new(plan, kind, schema, &[])?;
        let rules: Vec<&[Test]> = tariff.lines[..tariff.plan.rules.len()]
            .iter()
            .map(|line| &*line.tests)
            .collect();
        reach::check(&rules, &tariff.gauges)?;
        Ok(tariff)
    }

    pub(crate) fn paused(plan: Plan, misfit: PlanError) -> Tariff {
        Tariff {
            dearest: dearest(&plan),
            plan,
            misfit: Some(misfit),
            lines: Vec::new(),
            gauges: Vec::new(),
            root: None,
        }
    }

    /// The first rule that surely matches wins. A rule that may match is weighed too, and the dearest stands.
    /// `arguments` is a JSON object.
    pub fn quote(&self, arguments: &str) -> Result<Quote, QuoteError> {
        if self.misfit.is_some() {
            return Err(QuoteError::Paused);
        }
        let mut readings = vec![Err(Doubt::Absent); self.gauges.len()];
        if let Some(root) = &self.root {
            root.read(arguments, &self.gauges, &mut readings)?;
        }
        let mut quote = Quote {
            price: self.dearest,
            line: None,
            lines: 0,
            most_units: Some(0),
            units: None,
            doubt: None,
        };
        let doubt_of = |gauge: usize| readings[gauge].err().map(|doubt| (gauge, doubt));
        for (at, line) in self.lines.iter().enumerate() {
            if line
                .tests
                .iter()
                .any(|test| readings[test.gauge].is_ok_and(|read| !test.passes(read)))
            {
                continue;
            }
            let doubt = line.tests.iter().find_map(|test| doubt_of(test.gauge));
            let counted = line
                .unit
                .map(|gauge| (gauge, readings[gauge].ok().filter(|read| *read >= 0.0)));
            let units = counted
                .and_then(|(_, read)| read)
                .map(|read| read.ceil() as i64);
            let uncounted = counted
                .filter(|_| units.is_none())
                .map(|(gauge, _)| doubt_of(gauge).unwrap_or((gauge, Doubt::Negative)));
            let price = line.price.of(units);
            if quote.line.is_none() || price > quote.price {
                quote.price = price;
                quote.line = Some(at);
                quote.units = units;
            }
            if counted.is_some() {
                quote.most_units = quote
                    .most_units
                    .zip(units)
                    .map(|(most, units)| most.max(units));
            }
            quote.lines |= 1 << at;
            quote.doubt = quote.doubt.or(doubt).or(uncounted);
            if doubt.is_none() {
                break;
            }
        }
        Ok(quote)
    }

    /// The line and the price, under this tariff, of a call that was quoted by one of the same [`Tariff::shape`].
    pub fn requote(&self, lines: u64, units: Option<i64>) -> (usize, Micros) {
        let possible = self
            .plan
            .prices()
            .enumerate()
            .filter(|(at, _)| lines & 1 << at != 0);
        let dearest = possible
            .map(|(at, price)| (at, price.of(units)))
            .min_by_key(|(_, price)| -*price);
        dearest.unwrap_or((self.plan.rules.len(), self.plan.base.of(units)))
    }

    /// Equal for tariffs that sort calls alike and differ only in their amounts.
    pub fn shape(&self) -> i64 {
        let Plan {
            rules,
            free_per_day,
            ..
        } = &self.plan;
        let conditions: Vec<_> = rules.iter().map(|rule| &rule.when).collect();
        let units: Vec<_> = self.plan.prices().map(Price::unit).collect();
        // Ledgers hold these hashes, so the layout stays as it is, with its last member.
        let shape = serde_json::json!([
            conditions,
            units,
            self.has_allowance().then_some(free_per_day),
            false
        ]);
        let hash = blake3::hash(shape.to_string().as_bytes());
        i64::from_le_bytes(std::array::from_fn(|at| hash.as_bytes()[at]))
    }

    pub fn has_allowance(&self) -> bool {
        self.plan.has_allowance()
    }

    /// Not a call that a priced rule may have matched, nor one whose units are unknown.
    pub fn allowance_covers(&self, quote: &Quote) -> bool {
        let may_apply =
            |(at, rule): (usize, &Rule)| quote.lines & 1 << at != 0 && rule.price != Price::Free;
        self.has_allowance()
            && quote.line == Some(self.plan.rules.len())
            && quote.units.is_some() == self.plan.base.unit().is_some()
            && !self.plan.rules.iter().enumerate().any(may_apply)
    }

    /// The whole tariff in words.
    pub fn summary(&self) -> String {
        self.plan.to_string()
    }

    /// The rule that set a quote's price, unless that was in doubt.
    pub fn rule_of(&self, quote: &Quote) -> Option<&Rule> {
        self.plan
            .rules
            .get(quote.line.filter(|_| quote.doubt.is_none())?)
    }

    /// Why the price is the dearest that it could be, if that is why.
    pub fn doubt(&self, quote: &Quote) -> Option<String> {
        let (gauge, doubt) = quote.doubt?;
        Some(format!(
            "{} {}, so the dearest price applies",
            self.gauges[gauge].field.name,
            doubt.words()
        ))
    }

    /// One sentence. It holds nothing that the caller sent, so there are few different ones.
    pub fn reason(&self, quote: &Quote) -> String {
        let line = match quote.line.map(|at| (at, self.plan.rules.get(at))) {
            Some((at, Some(rule))) => format!("Rule {}: {rule}", at + 1),
            Some(_) if self.plan.rules.is_empty() || quote.doubt.is_some() => {
                format!("Base price: {}", self.plan.base)
            }
            Some(_) => format!("Base price, as no rule matches: {}", self.plan.base),
            None => self.dearest.to_string(),
        };
        self.doubt(quote)
            .map_or_else(|| format!("{line}."), |doubt| format!("{line} ({doubt})."))
    }
}

fn dearest(plan: &Plan) -> Micros {
    plan.prices()
        .map(|price| price.of(None))
        .max()
        .unwrap_or_default()
}

impl Line {
    fn new(tests: Vec<Test>, price: &Price, gauges: &mut Gauges<'_>) -> Result<Line, PlanError> {
        Ok(Line {
            tests,
            price: price.clone(),
            unit: price
                .unit()
                .map(|argument| gauges.unit(argument))
                .transpose()?,
        })
    }

    fn of_rule(Rule { when, price }: &Rule, gauges: &mut Gauges<'_>) -> Result<Line, PlanError> {
        if !(1..=MAX_CONDITIONS).contains(&when.len()) {
            return Err(PlanError::new(format!(
                "A rule has from 1 to {MAX_CONDITIONS} conditions."
            )));
        }
        if *price == Price::Hidden {
            return Err(PlanError::new(
                "A rule cannot hide a call. Give it an amount, or make it free.".into(),
            ));
        }
        Line::new(
            when.iter()
                .map(|condition| gauges.test(condition))
                .collect::<Result<_, _>>()?,
            price,
            gauges,
        )
    }
}
