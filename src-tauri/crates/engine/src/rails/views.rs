//! A provider's description of itself, in the control API's types.

use tollbar_money::Mode;
use tollbar_payments::ReceivedWebhook;
use tollbar_rails::{Field, Kind, Shown, Values};

use super::types::{FieldValue, FieldView, KindView, WebhookView};

pub fn of_kind(kind: &Kind, mode: Mode) -> KindView {
    KindView {
        kind: kind.name.into(),
        brand: kind.brand.into(),
        title: kind.title.into(),
        about: kind.about.into(),
        can_be_asked: kind.can_be_asked,
        fields: kind
            .fields
            .iter()
            .map(|field| of_field(field, mode))
            .collect(),
    }
}

fn of_field(field: &Field, mode: Mode) -> FieldView {
    let for_mode = |text: &str| text.replace("{mode}", mode.as_str());
    FieldView {
        name: field.name.into(),
        label: field.label.into(),
        hint: for_mode(field.hint),
        hint_when_stored: for_mode(field.hint_when_stored.unwrap_or(field.hint)),
        placeholder: for_mode(field.placeholder),
        is_secret: field.is_secret,
        is_optional: field.is_optional,
        starts_empty: field.starts_empty || field.is_secret,
    }
}

pub fn of_value(field: &Field, values: &Values) -> FieldValue {
    let value = values.get(field.name);
    let label = match field.shown {
        Shown::Never => None,
        Shown::AsTyped(label) | Shown::AsUrl(label) | Shown::Ending(label) => Some(label.into()),
    };
    FieldValue {
        name: field.name.into(),
        is_stored: value.is_some(),
        label,
        shown: value.and_then(|value| field.show(value)),
        is_ending: matches!(field.shown, Shown::Ending(_)),
    }
}

pub fn of_webhook(webhook: ReceivedWebhook) -> WebhookView {
    WebhookView {
        at_ms: webhook.at_ms,
        rail: webhook.rail.into(),
        accepted: webhook.is_accepted,
        outcome: webhook.outcome,
    }
}
