//! A backup under a passphrase: the whole file in the age format, so the standard `age` tool opens
//! it too.

use std::fs::File;
use std::io::{self, BufReader, Read, Write};
use std::iter::once;
use std::path::Path;

use age::DecryptError;
use age::secrecy::SecretString;
use age::stream::{StreamReader, StreamWriter};

use super::archive::UnpackError;
use crate::error::Error;

const LEAST_CHARS: usize = 12;
/// How every age file begins.
const MAGIC: &[u8] = b"age-encryption.org/";
/// scrypt's cost, as a power of two. It is fixed, because one that is measured on a fast computer
/// could need more memory than the small server that restores the file. This one, the `age` tool's
/// own, needs 256 MiB.
const WORK_FACTOR: u8 = 18;
/// The most that the `age` tool accepts.
const MOST_WORK_FACTOR: u8 = 22;

/// Refuses a passphrase that is too weak for a new backup.
pub fn check_new(passphrase: &str) -> Result<(), Error> {
    if passphrase.trim().chars().count() < LEAST_CHARS {
        return Err(Error::invalid(
            "That passphrase is too short.",
            format!("Use at least {LEAST_CHARS} characters."),
        ));
    }
    Ok(())
}

/// Spaces around a pasted passphrase are no part of it.
fn secret(passphrase: &str) -> SecretString {
    passphrase.trim().to_owned().into()
}

/// False for a file that cannot be read.
pub fn is_encrypted(path: &Path) -> bool {
    let mut start = [0; MAGIC.len()];
    File::open(path)
        .and_then(|mut file| file.read_exact(&mut start))
        .is_ok()
        && start == MAGIC
}

/// The file is whole only after [`StreamWriter::finish`].
pub fn encrypt<W: Write>(output: W, passphrase: &str) -> io::Result<StreamWriter<W>> {
    let mut recipient = age::scrypt::Recipient::new(secret(passphrase));
    recipient.set_work_factor(WORK_FACTOR);
    let encryptor = age::Encryptor::with_recipients(once(&recipient as &dyn age::Recipient));
    encryptor.map_err(io::Error::other)?.wrap_output(output)
}

pub fn decrypt(file: File, passphrase: &str) -> Result<StreamReader<BufReader<File>>, UnpackError> {
    let mut identity = age::scrypt::Identity::new(secret(passphrase));
    identity.set_max_work_factor(MOST_WORK_FACTOR);
    let decryptor = age::Decryptor::new_buffered(BufReader::new(file));
    let opened =
        decryptor.and_then(|decryptor| decryptor.decrypt(once(&identity as &dyn age::Identity)));
    opened.map_err(|error| match error {
        DecryptError::DecryptionFailed => UnpackError::WrongPassphrase,
        DecryptError::Io(error) => error.into(),
        _ => UnpackError::NotWhole,
    })
}
