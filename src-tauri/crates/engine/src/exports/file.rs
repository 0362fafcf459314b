//! Exports into files. The window's run one at a time, into the Downloads folder.

use std::io::Write;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use jiff::civil::Date;
use parking_lot::Mutex;
use tempfile::NamedTempFile;
use tokio::task::block_in_place;
use tokio_util::task::AbortOnDropHandle;

use super::{
    Export, ExportCancel, ExportFormat, ExportPiece, ExportProgress, ExportStart, ExportSubject,
    ExportText, Exports, GetExport,
};
use crate::calendar::Calendar;
use crate::changes::Topic;
use crate::error::{Error, ErrorCode};

/// An export into a file. Dropping it removes the file, unless that is finished.
pub struct Job {
    progress: Arc<Mutex<ExportProgress>>,
    _task: AbortOnDropHandle<()>,
}

/// It takes its name only when it is whole, and never that of another file.
pub struct ExportFile {
    file: NamedTempFile,
    path: PathBuf,
}

fn unwritable(path: &Path, cause: impl std::fmt::Display) -> Error {
    Error::new(
        ErrorCode::Storage,
        format!("Cannot write {}: {cause}.", path.display()),
        "",
    )
}

impl ExportFile {
    pub fn create(path: &Path, format: ExportFormat) -> Result<ExportFile, Error> {
        if path.exists() {
            return Err(unwritable(path, "it exists already"));
        }
        let folder = path.parent().unwrap_or(path);
        let file = std::fs::create_dir_all(folder)
            .and_then(|()| NamedTempFile::with_prefix_in(".tollbar-", folder));
        let mut file = ExportFile {
            file: file.map_err(|error| unwritable(path, error))?,
            path: path.into(),
        };
        // Without this mark, Excel reads the file in a code page of its own.
        file.write(if format == ExportFormat::Csv {
            "\u{feff}"
        } else {
            ""
        })
        .map(|()| file)
    }

    pub fn write(&mut self, text: &str) -> Result<(), Error> {
        self.file
            .write_all(text.as_bytes())
            .map_err(|error| unwritable(&self.path, error))
    }

    pub fn finish(self) -> Result<(), Error> {
        let ExportFile { file, path } = self;
        file.as_file()
            .sync_all()
            .and_then(|()| Ok(file.persist_noclobber(&path)?))
            .map(drop)
            .map_err(|error| unwritable(&path, error))
    }
}

/// Named for what it holds, as in `tollbar-live-calls-2027-01-01-to-2027-01-31.csv`.
fn free_path(export: &Export, days: &RangeInclusive<Date>) -> PathBuf {
    let home = dirs::home_dir().unwrap_or_default();
    let folder = dirs::download_dir()
        .filter(|folder| folder.is_dir())
        .unwrap_or_else(|| home.join("Downloads"));
    let subject = match export.subject {
        ExportSubject::Calls => "calls",
        ExportSubject::Payments => "payments",
        ExportSubject::Statement => "statement",
    };
    let ending = match export.format {
        ExportFormat::Csv => "csv",
        ExportFormat::Json => "json",
    };
    let first = days.start();
    let last = days.end();
    let range = if first == last {
        first.to_string()
    } else {
        format!("{first}-to-{last}")
    };
    let stem = format!("tollbar-{}-{subject}-{range}", export.mode);
    crate::folder::free_path(&folder, &stem, ending)
}

impl Exports {
    pub async fn export_start(
        self: &Arc<Self>,
        ExportStart { export }: ExportStart,
    ) -> Result<ExportProgress, Error> {
        let range = export.filter.range.clone().unwrap_or_default();
        let on_file_ms = self
            .ledgers
            .of(export.mode)
            .snapshot()
            .await?
            .all_time()
            .await?;
        let days = Calendar::new(range.time_zone.as_deref())?.days(&range, on_file_ms)?;
        let mut latest = self.latest.lock();
        if latest.as_ref().is_some_and(|job| !job.progress.lock().done) {
            return Err(Error::invalid(
                "An export is running already.",
                "Wait for it, or cancel it.",
            ));
        }
        let path = free_path(&export, &days);
        let exports = self.clone();
        let started = ExportProgress {
            path: path.display().to_string(),
            rows: 0,
            expected_rows: None,
            done: false,
            problem: None,
        };
        let progress = Arc::new(Mutex::new(started.clone()));
        let own = progress.clone();
        let task = tokio::spawn(async move {
            let problem = exports.write_export(export, &path, &own).await.err();
            let mut own = own.lock();
            own.done = true;
            own.problem = problem;
            exports.changes.mark(&[Topic::Export]);
        });
        *latest = Some(Job {
            progress,
            _task: AbortOnDropHandle::new(task),
        });
        self.changes.mark(&[Topic::Export]);
        Ok(started)
    }

    async fn write_export(
        &self,
        export: Export,
        path: &Path,
        progress: &Mutex<ExportProgress>,
    ) -> Result<(), Error> {
        let mut file = block_in_place(|| ExportFile::create(path, export.format))?;
        let mut after = None;
        loop {
            let ExportText {
                text,
                rows,
                expected_rows,
                next,
            } = self
                .export_piece(ExportPiece {
                    export: export.clone(),
                    after,
                })
                .await?;
            block_in_place(|| file.write(&text))?;
            let mut progress = progress.lock();
            progress.rows = rows;
            progress.expected_rows = expected_rows;
            after = next;
            self.changes.mark(&[Topic::Export]);
            if after.is_none() {
                break;
            }
        }
        block_in_place(|| file.finish())
    }

    pub async fn export_progress(&self, _: GetExport) -> Result<Option<ExportProgress>, Error> {
        Ok(self
            .latest
            .lock()
            .as_ref()
            .map(|job| job.progress.lock().clone()))
    }

    pub async fn export_cancel(&self, _: ExportCancel) -> Result<(), Error> {
        self.latest.lock().take();
        self.changes.mark(&[Topic::Export]);
        Ok(())
    }
}
