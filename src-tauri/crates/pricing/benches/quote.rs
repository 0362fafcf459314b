//! What a quote costs when none of 20 rules matches, beside parsing the same arguments into a tree.

use std::hint::black_box;
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use tollbar_pricing::{ItemKind, Plan, Rule, Tariff};

const ROUNDS: usize = 31;
const CALLS: u32 = 10_000;

fn median(mut call: impl FnMut()) -> Duration {
    let round = |_| {
        let started = Instant::now();
        (0..CALLS).for_each(|_| call());
        started.elapsed() / CALLS
    };
    let mut rounds: Vec<Duration> = (0..ROUNDS).map(round).collect();
    rounds.sort();
    rounds[ROUNDS / 2]
}

fn report(
    title: &str,
    conditions: impl Iterator<Item = String>,
    properties: Value,
    arguments: Value,
) {
    let rule = |when: String| Rule {
        when: vec![when.parse().unwrap()],
        price: "0.05".parse().unwrap(),
    };
    let plan = Plan {
        base: "0.01".parse().unwrap(),
        rules: conditions.map(rule).collect(),
        ..Plan::default()
    };
    let tariff =
        Tariff::checked(plan, ItemKind::Tool, &json!({ "properties": properties })).unwrap();
    let arguments = arguments.to_string();
    assert_eq!(tariff.quote(&arguments).unwrap().line, Some(20));
    let quote = median(|| _ = black_box(tariff.quote(black_box(&arguments))));
    let parse = median(|| _ = black_box(serde_json::from_str::<Value>(black_box(&arguments))));
    println!(
        "{title:44} {quote:>9.2?} a quote, {:.2}x a parse",
        quote.div_duration_f64(parse)
    );
}

fn main() {
    let mixed = (0..5).flat_map(|step| {
        [
            format!("limit > {}", 1000 - 100 * step),
            format!("len(query) > {}", 1000 - 100 * step),
            format!("format in pdf{step}, xls{step}"),
            format!("options.depth = {}", 10 + step),
        ]
    });
    let number = json!({ "type": "integer" });
    let text = json!({ "type": "string" });
    let properties = json!({ "limit": number, "query": text, "format": text, "options": { "properties": { "depth": number } } });
    let arguments = json!({ "limit": 20, "query": "how do I verify a webhook?", "format": "text", "options": { "depth": 2 } });
    report(
        "20 rules on 4 arguments, one of them nested",
        mixed,
        properties,
        arguments,
    );

    let names = || (0..20).map(|at| format!("argument_{at}"));
    let properties = names().map(|name| (name, number.clone())).collect();
    let arguments = names().zip(0..).collect();
    report(
        "20 rules on 20 arguments",
        names().map(|name| format!("{name} > 100")),
        properties,
        arguments,
    );
}
