//! Finds a rule that no call can match.
//!
//! Between two numbers that the rules name, every reading fares alike. So a few samples for each gauge
//! stand for all calls.

use crate::PlanError;
use crate::gauge::{Aspect, Gauge, OTHER_TEXT, Test};

/// A search that runs out of steps lets the rule stand.
const MAX_STEPS: u32 = 20_000;

pub fn check(rules: &[&[Test]], gauges: &[Gauge]) -> Result<(), PlanError> {
    let tests = || rules.iter().copied().flatten();
    let named = |at: usize| {
        tests()
            .filter(move |test| test.gauge == at)
            .flat_map(|test| test.values.iter().copied())
    };
    let all: Vec<Vec<f64>> = gauges
        .iter()
        .enumerate()
        .map(|(at, gauge)| samples(gauge, named(at)))
        .collect();
    for (index, rule) in rules.iter().enumerate() {
        let mut matching = all.clone();
        rule.iter()
            .for_each(|test| matching[test.gauge].retain(|sample| test.passes(*sample)));
        let unmet = rule.iter().find(|test| matching[test.gauge].is_empty());
        let fault = match unmet {
            Some(test) => format!(
                "no value that {} can have meets its conditions",
                gauges[test.gauge].field.name
            ),
            None if escapes(&rules[..index], &mut matching, &mut { MAX_STEPS }) => continue,
            None => "the rules above it take every call that it would. Put the narrower rule first"
                .into(),
        };
        let mut error = PlanError::new(format!("It can never match: {fault}."));
        error.is_shadowed_rule = unmet.is_none();
        return Err(error.in_rule(index));
    }
    Ok(())
}

fn samples(gauge: &Gauge, named: impl Iterator<Item = f64>) -> Vec<f64> {
    let field = &gauge.field;
    let (bounds, is_whole) = match gauge.aspect {
        Aspect::Boolean => return vec![0.0, 1.0],
        Aspect::Text => {
            let has_other = field.choices.is_empty() || field.choices.len() > gauge.texts.len();
            return named.chain(has_other.then_some(OTHER_TEXT)).collect();
        }
        Aspect::Length => (&field.lengths, true),
        Aspect::Number => (&field.range, field.is_whole),
    };
    let edges = named
        .chain([*bounds.start(), *bounds.end()])
        .chain(field.choices.iter().filter_map(|one| one.as_f64()));
    let around = edges
        .filter(|edge| edge.is_finite())
        .flat_map(|edge| match is_whole {
            true => [edge.next_down().floor(), edge.ceil(), edge.next_up().ceil()],
            false => [edge.next_down(), edge, edge.next_up()],
        });
    let mut samples: Vec<f64> = around.filter(|sample| gauge.allows(*sample)).collect();
    samples.sort_by(f64::total_cmp);
    samples.dedup();
    samples
}

/// Whether some choice of samples fails one test of each of these rules.
fn escapes(rules: &[&[Test]], samples: &mut [Vec<f64>], steps_left: &mut u32) -> bool {
    let Some((rule, later)) = rules.split_first().filter(|_| *steps_left > 0) else {
        return true;
    };
    *steps_left -= 1;
    rule.iter().any(|test| {
        let failing: Vec<f64> = samples[test.gauge]
            .iter()
            .copied()
            .filter(|sample| !test.passes(*sample))
            .collect();
        let before = std::mem::replace(&mut samples[test.gauge], failing);
        let escaped = !samples[test.gauge].is_empty() && escapes(later, samples, steps_left);
        samples[test.gauge] = before;
        escaped
    })
}
