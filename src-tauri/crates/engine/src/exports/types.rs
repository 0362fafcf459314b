//! Exports of calls, payments and statements.

use tollbar_money::Mode;

use crate::data::data;
use crate::error::Error;
use crate::history::{CallCursor, CallFilter};

data! {
    pub struct Export {
        pub mode: Mode,
        pub subject: ExportSubject,
        pub format: ExportFormat,
        /// Only calls can be narrowed to a server, an item or a buyer.
        pub filter: CallFilter,
    }

    #[derive(Copy, Eq)]
    #[serde(rename_all = "snake_case")]
    pub enum ExportSubject {
        Calls,
        Payments,
        /// For each calendar month in the range: a total, then its tools and its rails.
        Statement,
    }

    #[derive(Copy, Eq)]
    #[serde(rename_all = "snake_case")]
    pub enum ExportFormat {
        Csv,
        Json,
    }

    /// One piece of an export's text. The pieces in order make the file.
    pub struct ExportPiece {
        pub export: Export,
        /// The `next` of the piece before.
        pub after: Option<ExportCursor>,
    }

    /// Where the next piece starts.
    #[derive(Copy)]
    #[serde(rename_all = "snake_case")]
    pub enum ExportPosition {
        Calls(CallCursor),
        Payments(i64),
    }

    #[derive(Copy)]
    pub struct ExportCursor {
        pub before: ExportPosition,
        pub rows: i64,
        pub expected_rows: Option<i64>,
    }

    pub struct ExportText {
        pub text: String,
        /// In this piece and all before it.
        pub rows: i64,
        pub expected_rows: Option<i64>,
        pub next: Option<ExportCursor>,
    }

    /// Writes a new file in the Downloads folder, in the background. One export runs at a time.
    pub struct ExportStart {
        pub export: Export,
    }

    /// Null until one has been started. The topic `export` says when it has changed.
    pub struct GetExport {}

    /// Stops the export that is running and removes its unfinished file, or else forgets the last one.
    pub struct ExportCancel {}

    pub struct ExportProgress {
        pub path: String,
        pub rows: i64,
        /// Null if it is not known beforehand.
        pub expected_rows: Option<i64>,
        pub done: bool,
        /// Set if it ended without a file.
        pub problem: Option<Error>,
    }
}
