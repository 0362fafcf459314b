//! The macro with which each feature declares its part of the control API.

/// Declares the API's plain data, all with the same derives.
macro_rules! data {
    ($($item:item)*) => {
        $(#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize, ts_rs::TS)] $item)*
    };
}

pub(crate) use data;
