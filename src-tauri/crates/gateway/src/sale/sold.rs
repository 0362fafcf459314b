//! A server's result: whether it is worth a charge, and the receipt that goes with it.

use tollbar_ledger::Receipt;
use tollbar_mcp::Object;
use tollbar_upstream::Failure;

use super::Refusal;

pub struct Sold {
    /// A JSON object.
    pub result: String,
    /// `None` for a free call.
    pub receipt: Option<Receipt>,
}

/// Passes a result that can be sold. Only Tollbar speaks under `tollbar/`, so a server's words there go.
pub fn inspect(result: String) -> Result<String, Refusal> {
    let unreadable = |error: serde_json::Error| Failure::Unreadable(format!("{:.200}", error.to_string()));
    let fields = Object::parse(&result).map_err(unreadable)?;
    let failed = fields.get("isError").is_some_and(|flag| flag != "false");
    let mut meta = fields.object("_meta").map_err(unreadable)?;
    let is_ours = |key: &str| key.starts_with("tollbar/");
    let result = if meta.iter().any(|(key, _)| is_ours(key)) {
        meta.retain(|key| !is_ours(key));
        fields.clone().with("_meta", meta.to_json()).to_json()
    } else {
        result
    };
    if failed { Err(Refusal::ToolFailed(result)) } else { Ok(result) }
}

impl Sold {
    pub fn result_with_receipt(&self) -> std::borrow::Cow<'_, str> {
        let Some(Receipt { call_id, charged, balance, .. }) = self.receipt else { return self.result.as_str().into() };
        let receipt =
            format!(r#"{{"call_id":{call_id},"charged_micros":{},"balance_micros":{}}}"#, charged.0, balance.0);
        let fields = Object::parse(&self.result).unwrap_or_default();
        let meta = fields.object("_meta").unwrap_or_default().with("tollbar/receipt", receipt).to_json();
        fields.with("_meta", meta).to_json().into()
    }
}
