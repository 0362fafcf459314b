//! A backup's file: a tar archive that starts with the manifest, followed by the BLAKE3 hash of all
//! of it. With a passphrase, both are encrypted on their way to the disk.
//!
//! The manifest may hold secrets, so it goes between memory and the archive and is never a file of
//! its own.

use std::fs::File;
use std::io::{self, BufReader, BufWriter, ErrorKind, Read, Seek, SeekFrom, Write};
use std::path::Path;

use tar::{Archive, Builder, Header};
use tempfile::NamedTempFile;
use walkdir::WalkDir;

use super::encryption;
use crate::folder::is_disposable;

const MANIFEST: &str = "backup.json";
/// tar pads each entry to a multiple of this.
const BLOCK_BYTES: u64 = 512;

/// Why a file cannot be unpacked.
pub enum UnpackError {
    /// It is no backup, or is damaged or cut short.
    NotWhole,
    NeedsPassphrase,
    WrongPassphrase,
    Io(io::Error),
}

impl From<io::Error> for UnpackError {
    fn from(error: io::Error) -> UnpackError {
        match error.kind() {
            // Decryption reports a changed or missing part as one of these.
            ErrorKind::InvalidData | ErrorKind::UnexpectedEof => UnpackError::NotWhole,
            _ => UnpackError::Io(error),
        }
    }
}

/// Each part is a folder and a name in it. The file is readable by its owner alone, and takes its
/// name only once it is whole and on disk. Returns its size.
pub fn write(
    path: &Path,
    manifest: &[u8],
    parts: &[(&Path, &str)],
    passphrase: Option<&str>,
) -> io::Result<u64> {
    let folder = path.parent().unwrap_or(path);
    crate::folder::create_private(folder)?;
    let mut file = NamedTempFile::with_prefix_in(".tollbar-", folder)?;
    match passphrase {
        Some(passphrase) => {
            let mut encrypted = encryption::encrypt(file.as_file_mut(), passphrase)?;
            pack(&mut encrypted, manifest, parts)?;
            encrypted.finish()?;
        }
        None => pack(file.as_file_mut(), manifest, parts)?,
    }
    file.as_file().sync_all()?;
    let bytes = file.persist_noclobber(path)?.metadata()?.len();
    crate::folder::sync(folder).map(|()| bytes)
}

/// A writer that hashes what passes through it.
struct Hashing<W> {
    output: W,
    hasher: blake3::Hasher,
}

impl<W: Write> Write for Hashing<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let written = self.output.write(bytes)?;
        self.hasher.update(&bytes[..written]);
        Ok(written)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.output.flush()
    }
}

fn pack(output: impl Write, manifest: &[u8], parts: &[(&Path, &str)]) -> io::Result<()> {
    let mut tar = Builder::new(Hashing {
        output: BufWriter::new(output),
        hasher: blake3::Hasher::new(),
    });
    let mut header = Header::new_gnu();
    header.set_size(manifest.len() as u64);
    header.set_mode(0o600);
    header.set_mtime(jiff::Timestamp::now().as_second().unsigned_abs());
    tar.append_data(&mut header, MANIFEST, manifest)?;
    for (root, name) in parts {
        let is_kept =
            |entry: &walkdir::DirEntry| !entry.path().strip_prefix(root).is_ok_and(is_disposable);
        for entry in WalkDir::new(root.join(name))
            .into_iter()
            .filter_entry(is_kept)
        {
            let added = entry
                .map_err(io::Error::from)
                .and_then(|entry| append(&mut tar, root, &entry));
            // A server may remove a file of its own meanwhile.
            added.or_else(|error| {
                if error.kind() == ErrorKind::NotFound {
                    Ok(())
                } else {
                    Err(error)
                }
            })?;
        }
    }
    let Hashing { mut output, hasher } = tar.into_inner()?;
    output.write_all(hasher.finalize().as_bytes())?;
    output.flush()
}

/// Links are stored as links, so nothing outside the data folder comes along.
fn append(tar: &mut Builder<impl Write>, root: &Path, entry: &walkdir::DirEntry) -> io::Result<()> {
    let name = entry.path().strip_prefix(root).map_err(io::Error::other)?;
    let metadata = entry.metadata()?;
    let mut header = Header::new_gnu();
    header.set_metadata(&metadata);
    header.set_mode(header.mode()? & 0o700);
    match metadata.file_type() {
        kind if kind.is_symlink() => {
            tar.append_link(&mut header, name, std::fs::read_link(entry.path())?)
        }
        kind if kind.is_dir() => tar.append_data(&mut header, name, io::empty()),
        // Exactly the size in the header, even if the file grows or shrinks while it is read.
        kind if kind.is_file() => tar.append_data(
            &mut header,
            name,
            File::open(entry.path())?
                .chain(io::repeat(0))
                .take(metadata.len()),
        ),
        _ => Ok(()),
    }
}

/// Returns the manifest. Nothing is unpacked unless the whole file is good.
pub fn unpack(path: &Path, into: &Path, passphrase: Option<&str>) -> Result<Vec<u8>, UnpackError> {
    let file = File::open(path)?;
    if !encryption::is_encrypted(path) {
        return verify_and_unpack(BufReader::new(file), into);
    }
    let passphrase = passphrase.ok_or(UnpackError::NeedsPassphrase)?;
    verify_and_unpack(encryption::decrypt(file, passphrase)?, into)
}

fn verify_and_unpack(mut input: impl Read + Seek, into: &Path) -> Result<Vec<u8>, UnpackError> {
    verify(&mut input)?;
    input.rewind()?;
    let mut manifest = Vec::new();
    Archive::new(&mut input)
        .entries()?
        .next()
        .ok_or(UnpackError::NotWhole)??
        .read_to_end(&mut manifest)?;

    let second_entry = BLOCK_BYTES + (manifest.len() as u64).next_multiple_of(BLOCK_BYTES);
    input.seek(SeekFrom::Start(second_entry))?;
    Archive::new(input).unpack(into).map_err(UnpackError::Io)?;
    for entry in WalkDir::new(into)
        .into_iter()
        .flatten()
        .filter(|entry| entry.file_type().is_file())
    {
        // Windows syncs only what is open for writing, and a buyer's file may be read-only.
        let _ = File::options()
            .append(true)
            .open(entry.path())
            .and_then(|file| file.sync_all());
    }
    Ok(manifest)
}

fn verify(input: &mut (impl Read + Seek)) -> Result<(), UnpackError> {
    let mut first_name = [0; MANIFEST.len()];
    input.read_exact(&mut first_name)?;
    if first_name != MANIFEST.as_bytes() {
        return Err(UnpackError::NotWhole);
    }
    let length = input
        .seek(SeekFrom::End(0))?
        .checked_sub(blake3::OUT_LEN as u64)
        .ok_or(UnpackError::NotWhole)?;
    input.rewind()?;
    let hash = blake3::Hasher::new()
        .update_reader(input.by_ref().take(length))?
        .finalize();
    let mut stated = [0; blake3::OUT_LEN];
    input.read_exact(&mut stated)?;
    if hash == stated {
        Ok(())
    } else {
        Err(UnpackError::NotWhole)
    }
}
