//! The things that a server offers.

use serde::{Deserialize, Serialize};
use ts_rs::TS;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum ItemKind {
    Tool,
}

impl ItemKind {
    pub const ALL: [ItemKind; 1] = [ItemKind::Tool];

    pub fn as_str(self) -> &'static str {
        match self {
            ItemKind::Tool => "tool",
        }
    }

    pub fn named(name: &str) -> Option<ItemKind> {
        ItemKind::ALL.into_iter().find(|kind| kind.as_str() == name)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, TS)]
pub struct Item {
    pub kind: ItemKind,
    pub name: String,
}

impl Item {
    pub fn tool(name: impl Into<String>) -> Item {
        Item { kind: ItemKind::Tool, name: name.into() }
    }
}
