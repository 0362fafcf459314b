//! A backup's file: a tar archive, followed by the BLAKE3 hash of all of it.

use std::fs::File;
use std::io::{self, BufReader, BufWriter, ErrorKind, Read, Seek, Write};
use std::path::Path;

use tar::{Archive, Builder, Header};
use tempfile::NamedTempFile;
use walkdir::WalkDir;

/// Each part is a folder and a name in it. The file is readable by its owner alone, and takes its name
/// only once it is whole and on disk. Returns its size.
pub fn write<'a>(path: &Path, parts: impl Iterator<Item = (&'a Path, &'a str)>) -> io::Result<u64> {
    let folder = path.parent().unwrap_or(path);
    crate::folder::create_private(folder)?;
    let mut file = NamedTempFile::with_prefix_in(".tollbar-", folder)?;
    let mut tar = Builder::new(BufWriter::new(file.as_file_mut()));
    for (root, name) in parts {
        for entry in WalkDir::new(root.join(name)) {
            let added = entry.map_err(io::Error::from).and_then(|entry| append(&mut tar, root, &entry));
            // A server may remove a file of its own meanwhile.
            added.or_else(|error| if error.kind() == ErrorKind::NotFound { Ok(()) } else { Err(error) })?;
        }
    }
    tar.into_inner()?.flush()?;
    file.rewind()?;
    let hash = blake3::Hasher::new().update_reader(file.as_file())?.finalize();
    file.write_all(hash.as_bytes())?;
    file.as_file().sync_all()?;
    let bytes = file.persist_noclobber(path)?.metadata()?.len();
    crate::folder::sync(folder).map(|()| bytes)
}

/// Links are stored as links, so nothing outside the data folder comes along.
fn append(tar: &mut Builder<impl Write>, root: &Path, entry: &walkdir::DirEntry) -> io::Result<()> {
    let (name, metadata) = (entry.path().strip_prefix(root).map_err(io::Error::other)?, entry.metadata()?);
    let mut header = Header::new_gnu();
    header.set_metadata(&metadata);
    header.set_mode(header.mode()? & 0o700);
    match metadata.file_type() {
        kind if kind.is_symlink() => tar.append_link(&mut header, name, std::fs::read_link(entry.path())?),
        kind if kind.is_dir() => tar.append_data(&mut header, name, io::empty()),
        // Exactly the size in the header, even if the file grows or shrinks while it is read.
        kind if kind.is_file() => {
            tar.append_data(&mut header, name, File::open(entry.path())?.chain(io::repeat(0)).take(metadata.len()))
        }
        _ => Ok(()),
    }
}

/// False, with nothing unpacked, if the file is not a whole backup.
pub fn unpack(path: &Path, into: &Path) -> io::Result<bool> {
    let mut file = File::open(path)?;
    let (Some(length), mut stated) = (file.metadata()?.len().checked_sub(blake3::OUT_LEN as u64), [0; blake3::OUT_LEN])
    else {
        return Ok(false);
    };
    let mut start = [0; super::MANIFEST.len()];
    file.read_exact(&mut start).and_then(|()| file.rewind())?;
    if start != super::MANIFEST.as_bytes() {
        return Ok(false);
    }
    let hash = blake3::Hasher::new().update_reader((&file).take(length))?.finalize();
    file.read_exact(&mut stated).and_then(|()| file.rewind())?;
    if hash != stated {
        return Ok(false);
    }
    Archive::new(BufReader::new(file)).unpack(into)?;
    for entry in WalkDir::new(into).into_iter().flatten().filter(|entry| entry.file_type().is_file()) {
        // Windows syncs only what is open for writing, and a buyer's file may be read-only.
        let _ = File::options().append(true).open(entry.path()).and_then(|file| file.sync_all());
    }
    Ok(true)
}
