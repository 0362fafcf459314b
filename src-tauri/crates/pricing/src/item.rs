//! The things that a server offers.

use serde::{Deserialize, Serialize};
use ts_rs::TS;

/// Links and references hold a variant's position, so new kinds go at the end.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum ItemKind {
    Tool,
    /// Named by its URI.
    Resource,
    /// Named by its URI template.
    Template,
    Prompt,
}

impl ItemKind {
    pub const ALL: [ItemKind; 4] = [
        ItemKind::Tool,
        ItemKind::Resource,
        ItemKind::Template,
        ItemKind::Prompt,
    ];

    pub fn as_str(self) -> &'static str {
        match self {
            ItemKind::Tool => "tool",
            ItemKind::Resource => "resource",
            ItemKind::Template => "template",
            ItemKind::Prompt => "prompt",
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
    pub fn new(kind: ItemKind, name: impl Into<String>) -> Item {
        Item {
            kind,
            name: name.into(),
        }
    }
}
