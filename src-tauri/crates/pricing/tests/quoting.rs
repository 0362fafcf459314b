//! Quoting, held to a model that shares no code with it.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};
use tollbar_money::Micros;
use tollbar_pricing::{ItemKind, Plan, PlanDraft, PlanError, Price, Rule, Tariff};

const NAMES: [&str; 3] = ["a", "b", "c"];
const OPERATORS: [&str; 6] = ["<", "<=", ">", ">=", "=", "!="];
const MOST: i64 = 6;

/// An argument, an operator and a number.
type Comparison = (usize, usize, i64);
type Rules = Vec<(Vec<Comparison>, i64)>;

fn paid(micros: i64) -> Price {
    if micros == 0 {
        Price::Free
    } else {
        Price::Paid {
            price_micros: Micros(micros),
        }
    }
}

fn plan(base: Price, rules: &[(&[&str], Price)]) -> Plan {
    let rule = |(when, price): &(&[&str], Price)| Rule {
        when: when.iter().map(|typed| typed.parse().unwrap()).collect(),
        price: price.clone(),
    };
    Plan {
        base,
        rules: rules.iter().map(rule).collect(),
        ..Plan::default()
    }
}

fn tariff(plan: Plan, properties: Value) -> Result<Tariff, PlanError> {
    Tariff::checked(
        plan,
        ItemKind::Tool,
        &json!({ "type": "object", "properties": properties }),
    )
}

fn plan_of(rules: &Rules, base: i64) -> Plan {
    let condition = |(name, operator, number): &Comparison| {
        format!("{} {} {number}", NAMES[*name], OPERATORS[*operator])
            .parse()
            .unwrap()
    };
    let rule = |(when, price): &(Vec<_>, i64)| Rule {
        when: when.iter().map(condition).collect(),
        price: paid(*price),
    };
    Plan {
        base: paid(base),
        rules: rules.iter().map(rule).collect(),
        ..Plan::default()
    }
}

fn counts() -> Value {
    NAMES
        .map(|name| {
            (
                name,
                json!({ "type": "integer", "minimum": 0, "maximum": MOST }),
            )
        })
        .into_iter()
        .collect()
}

fn every_call() -> impl Iterator<Item = [i64; 3]> {
    (0..=MOST).flat_map(|a| (0..=MOST).flat_map(move |b| (0..=MOST).map(move |c| [a, b, c])))
}

fn first_match(rules: &Rules, call: [i64; 3]) -> Option<usize> {
    let holds = |(name, operator, number): &Comparison| {
        let value = call[*name];
        [
            value < *number,
            value <= *number,
            value > *number,
            value >= *number,
            value == *number,
            value != *number,
        ][*operator]
    };
    rules.iter().position(|(when, _)| when.iter().all(holds))
}

/// Keeps the rules that some call reaches.
fn reachable(rules: Rules) -> Rules {
    let is_reached = |at: usize| every_call().any(|call| first_match(&rules, call) == Some(at));
    (0..rules.len())
        .filter(|at| is_reached(*at))
        .map(|at| rules[at].clone())
        .collect()
}

fn any_rules() -> impl Strategy<Value = Rules> {
    prop::collection::vec(
        (
            prop::collection::vec((0..3usize, 0..6usize, -1..8i64), 1..4),
            0..100i64,
        ),
        0..7,
    )
}

fn arguments(call: [Option<i64>; 3]) -> String {
    NAMES
        .into_iter()
        .zip(call)
        .filter_map(|(name, value)| Some((name, value?)))
        .collect::<Value>()
        .to_string()
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(402), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn the_first_match_wins(rules in any_rules().prop_map(reachable), base in 0..100i64, call in [0..=MOST, 0..=MOST, 0..=MOST]) {
        let quote = tariff(plan_of(&rules, base), counts()).unwrap().quote(&arguments(call.map(Some))).unwrap();
        let expected = first_match(&rules, call);
        prop_assert_eq!(quote.line, expected.or(Some(rules.len())));
        prop_assert_eq!(quote.price, Micros(expected.map_or(base, |at| rules[at].1)));
    }

    #[test]
    fn leaving_an_argument_out_is_never_cheaper_than_any_value(
        rules in any_rules().prop_map(reachable), base in 0..100i64, sent in prop::array::uniform3(prop::option::of(0..=MOST)),
    ) {
        let tariff = tariff(plan_of(&rules, base), counts()).unwrap();
        let quote = tariff.quote(&arguments(sent)).unwrap();
        for call in every_call().filter(|call| sent.iter().zip(call).all(|(sent, value)| sent.is_none_or(|sent| sent == *value))) {
            prop_assert!(quote.price >= Micros(first_match(&rules, call).map_or(base, |at| rules[at].1)));
        }
        prop_assert!(quote.price <= tariff.dearest);
        prop_assert_eq!(tariff.requote(quote.lines, quote.most_units), (quote.line.unwrap(), quote.price));
    }

    #[test]
    fn a_plan_is_refused_exactly_when_a_rule_is_out_of_reach(rules in any_rules()) {
        let unreached = (0..rules.len()).find(|at| every_call().all(|call| first_match(&rules, call) != Some(*at)));
        let refusal = tariff(plan_of(&rules, 1), counts()).err().map(|error| error.to_string());
        prop_assert_eq!(refusal.as_ref().map(|text| &text[..26]).map(String::from), unreached.map(|at| format!("Rule {}: It can never match", at + 1)));
    }

    #[test]
    fn a_price_per_unit_grows_within_its_bounds(each in 1..=Micros::MAX.0, floor in 0..1000i64, room in 0..Micros::MAX.0 - 1000, units in any::<[u64; 2]>(), shift in 0..64u32) {
        let price_micros = Micros(each);
        let floor_micros = Micros(floor);
        let ceiling_micros = Micros(floor + room);
        let base = Price::PerUnit { price_micros, argument: "rows".into(), floor_micros, ceiling_micros };
        let tariff = tariff(plan(base, &[]), json!({ "rows": { "type": "integer" } })).unwrap();
        for units in units.map(|units| units >> shift) {
            let exact = (i128::from(each) * i128::from(units)).clamp(floor.into(), (floor + room).into());
            prop_assert_eq!(tariff.quote(&json!({ "rows": units }).to_string()).unwrap().price, Micros(exact as i64));
        }
    }

    #[test]
    fn a_plan_survives_being_shown_for_editing(rules in any_rules(), base in 0..100i64, free_per_day in 0..9u32, cost in 0..9i64) {
        let plan = Plan { free_per_day, cost_micros: Micros(cost), ..plan_of(&rules, base) };
        prop_assert_eq!(PlanDraft::from(&plan).read(), Ok(plan));
    }
}

#[test]
fn what_a_server_might_read_differently_is_never_cheap() {
    let cheap = plan(
        paid(9),
        &[(&["max_rows <= 10", "format != csv"], Price::Free)],
    );
    let tariff = tariff(
        cheap,
        json!({ "max_rows": { "type": ["number", "null"] }, "format": { "type": "string", "default": "text" } }),
    );
    let tariff = tariff.unwrap();
    let price = |arguments: &str| tariff.quote(arguments).ok().map(|quote| quote.price.0);
    for free in [
        r#"{"max_rows":10}"#,
        r#"{"max_rows":1e1,"other":1}"#,
        r#"{"max_r\u006fws":-0}"#,
    ] {
        assert_eq!(price(free), Some(0), "{free}");
    }
    for dear in [
        "10.5",
        "1e999",
        "-1",
        "null",
        r#"1,"format":"CSV ""#,
        r#"1,"format":"c\u0073v""#,
        r#"1,"format":"\ud800""#,
    ] {
        assert_eq!(
            price(&format!(r#"{{"max_rows":{dear}}}"#)),
            Some(9),
            "{dear}"
        );
    }
    for refused in [
        r#""500""#,
        "[1]",
        r#"1,"max_rows":500"#,
        r#"1,"maxRows":500"#,
        r#"1,"max_rowſ":500"#,
        r#"1,"format":null"#,
    ] {
        assert_eq!(
            price(&format!(r#"{{"max_rows":{refused}}}"#)),
            None,
            "{refused}"
        );
    }
}

#[test]
fn nested_arguments_are_found_through_references_that_loop() {
    let options = json!({ "type": "object", "properties": { "depth": { "type": "integer", "default": 1 }, "inner": { "$ref": "#/$defs/Options" } } });
    let schema = json!({
        "$defs": { "Options": options, "Loop": { "anyOf": [{ "$ref": "#/$defs/Loop" }, { "$ref": "#/$defs/Loop" }] } },
        "properties": {
            "options": { "anyOf": [{ "$ref": "#/$defs/Options" }, { "type": "null" }], "default": null },
            "odd": { "$ref": "#/$defs/Loop" },
        },
    });
    let tariff = Tariff::checked(
        plan(paid(1), &[(&["options.inner.depth > 3"], paid(5))]),
        ItemKind::Tool,
        &schema,
    )
    .unwrap();
    let price = |arguments: Value| {
        tariff
            .quote(&arguments.to_string())
            .ok()
            .map(|quote| quote.price.0)
    };
    assert_eq!(price(json!({})), Some(1));
    assert_eq!(
        price(json!({ "options": { "inner": { "depth": 4 } } })),
        Some(5)
    );
    assert_eq!(price(json!({ "options": null })), Some(5));
    assert_eq!(
        price(json!({ "options": "{\"inner\":{\"depth\":4}}" })),
        None
    );
    assert_eq!(
        price(json!({ "options": { "Inner": { "depth": 4 } } })),
        None
    );
}

#[test]
fn what_may_be_a_heavy_call_gets_neither_a_default_nor_the_allowance() {
    let price_micros = Micros(1);
    let floor_micros = Micros(1);
    let ceiling_micros = Micros(900);
    let base = Price::PerUnit {
        price_micros,
        argument: "limit".into(),
        floor_micros,
        ceiling_micros,
    };
    let plan = Plan {
        free_per_day: 5,
        ..plan(base, &[(&["limit = 200"], paid(500))])
    };
    let limits = [
        json!({ "type": "integer", "default": 5 }),
        json!({ "type": "integer" }),
    ];
    let schema =
        json!({ "oneOf": limits.map(|limit| json!({ "properties": { "limit": limit } })) });
    let tariff = Tariff::checked(plan, ItemKind::Tool, &schema).unwrap();
    for (arguments, expected) in [
        ("{}", (900, false)),
        (r#"{"limit":-1}"#, (900, false)),
        (r#"{"limit":200.5}"#, (900, false)),
        (r#"{"limit":7.0}"#, (7, true)),
    ] {
        let quote = tariff.quote(arguments).unwrap();
        assert_eq!(
            (quote.price.0, tariff.allowance_covers(&quote)),
            expected,
            "{arguments}"
        );
    }
}
