//! Amounts and rules as owners type them, and arguments as buyers send them.

use serde_json::json;
use tollbar_mcp::Object;
use tollbar_money::Micros;
use tollbar_pricing::{ItemKind, Plan, Price, Rule, Tariff, Uris};

/// An amount is within its limits, and reads back from both ways of writing it.
pub fn amounts(input: &[u8]) {
    let Ok(amount) = String::from_utf8_lossy(input).parse::<Micros>() else {
        return;
    };
    assert!((Micros::ZERO..=Micros::MAX).contains(&amount));
    assert_eq!(
        [amount.decimal().parse(), amount.to_string().parse()],
        [Ok(amount), Ok(amount)]
    );
}

/// The first line is a call's arguments, and each other a rule's conditions with `;` between them. A quote
/// is within the tariff's prices, and is the same when it is worked out again from what the ledger keeps.
pub fn rules(input: &[u8]) {
    let text = String::from_utf8_lossy(input);
    let (arguments, typed) = text.split_once('\n').unwrap_or((&text, ""));
    let template = tollbar_pricing::Item::new(ItemKind::Template, typed);
    let _ = Uris::new([(template, None)]).sold_as(arguments);

    let rule = |(line, cents): (&str, i64)| {
        let when = line
            .split(';')
            .map(str::parse)
            .collect::<Result<_, _>>()
            .ok()?;
        Some(Rule {
            when,
            price: Price::Paid {
                price_micros: Micros(cents * 10_000),
            },
        })
    };
    let [price_micros, floor_micros, ceiling_micros] = [100, 1000, 50_000].map(Micros);
    let base = Price::PerUnit {
        price_micros,
        argument: "n".into(),
        floor_micros,
        ceiling_micros,
    };
    let plan = Plan {
        base,
        rules: typed.lines().zip(1..).filter_map(rule).collect(),
        ..Plan::default()
    };
    let schema = json!({ "properties": {
        "n": { "type": "integer", "minimum": 0, "default": 5 },
        "x": { "type": ["number", "null"] },
        "on": { "type": "boolean" },
        "text": { "type": "string" },
        "format": { "enum": ["csv", "json"] },
        "list": { "type": "array" },
        "in": { "type": "object", "properties": { "depth": { "type": "integer", "maximum": 9 } } },
    } });
    let Ok(tariff) = Tariff::checked(plan, ItemKind::Tool, &schema) else {
        return;
    };
    assert!(!tariff.summary().is_empty());
    let Some(quote) = Object::parse(arguments)
        .ok()
        .and_then(|_| tariff.quote(arguments).ok())
    else {
        return;
    };
    assert!(
        (floor_micros..=tariff.dearest).contains(&quote.price),
        "{}",
        tariff.reason(&quote)
    );
    assert_eq!(tariff.requote(quote.lines, quote.most_units).1, quote.price);
}
