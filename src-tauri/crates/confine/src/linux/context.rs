//! Adds what was being done to an error, since the owner may have to act on it.

use std::fmt::Display;
use std::io;

pub trait Context<T> {
    fn context(self, doing: &str) -> io::Result<T>;
}

impl<T, E: Display> Context<T> for Result<T, E> {
    fn context(self, doing: &str) -> io::Result<T> {
        self.map_err(|error| io::Error::other(format!("{doing}: {error}")))
    }
}
