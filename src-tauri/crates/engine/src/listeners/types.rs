//! The local listener.

use crate::data::data;
use crate::error::Error;

data! {
    pub struct LocalListener {
        pub port: u16,
        /// `http://127.0.0.1:8402`
        pub url: String,
        pub listening: bool,
        /// Why it is not listening, with the fix.
        pub problem: Option<Error>,
    }

    /// Moves the local listener, now and for later starts.
    pub struct PortSet {
        pub port: u16,
    }
}
