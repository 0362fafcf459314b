//! A server's result, and whether it is worth a charge.

use tollbar_ledger::Receipt;
use tollbar_mcp::{NotAnObject, Object};
use tollbar_payments::wallet::Paid;
use tollbar_upstream::Failure;

use super::Refusal;

pub struct Sold {
    /// A JSON object, as the server wrote it but for what is masked.
    pub result: String,
    /// `None` for a free call.
    pub receipt: Option<Receipt>,
    /// Set when a wallet paid.
    pub paid: Option<Box<Paid>>,
    pub is_allowance: bool,
}

impl Sold {
    /// What an earlier call got free.
    pub fn free_again(result: String) -> Sold {
        Sold {
            result,
            receipt: None,
            paid: None,
            is_allowance: false,
        }
    }

    /// What an earlier call paid for.
    pub fn again(result: String, receipt: Receipt) -> Sold {
        Sold {
            result,
            receipt: Some(receipt),
            paid: None,
            is_allowance: false,
        }
    }
}

/// Passes a result that can be sold.
pub fn inspect(result: String) -> Result<String, Refusal> {
    let unreadable = |error: NotAnObject| Failure::Unreadable(error.to_string());
    let fields = Object::parse(&result).map_err(unreadable)?;
    fields.object("_meta").map_err(unreadable)?;
    // A task is a promise of a result that nobody could collect.
    if fields
        .get("resultType")
        .is_some_and(|kind| kind != "\"complete\"")
    {
        return Err(Failure::Unreadable("it is not a complete result".into()).into());
    }
    // The buyer's client would refuse it after the charge.
    let is_no_list = |field: &&str| fields.get(field).is_some_and(|raw| !raw.starts_with('['));
    if let Some(field) = ["content", "contents", "messages"]
        .into_iter()
        .find(is_no_list)
    {
        return Err(Failure::Unreadable(format!("its \"{field}\" is not a list")).into());
    }
    let failed = fields.get("isError").is_some_and(|flag| flag != "false");
    if failed {
        Err(Refusal::ToolFailed(result))
    } else {
        Ok(result)
    }
}
