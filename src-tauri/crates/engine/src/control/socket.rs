//! Where the owner takes commands: a Unix socket in a folder that only its user can enter, or a
//! local named pipe. Never TCP. The owner writes the address into the data folder.

use std::io;
use std::path::Path;

pub use platform::{Socket, connect};

const RUN_FOLDER: &str = "run";
const ADDRESS_FILE: &str = "run/address";

/// The address of an owner that takes commands now.
pub async fn find(folder: &Path) -> Option<String> {
    let address = std::fs::read_to_string(folder.join(ADDRESS_FILE)).ok()?;
    connect(&address).await.ok().map(|_| address)
}

/// Clears what an earlier owner left, so that no command is sent to an address that is no longer
/// ours.
pub fn forget(folder: &Path) {
    let _ = std::fs::remove_file(folder.join(ADDRESS_FILE));
}

#[cfg(unix)]
mod platform {
    use std::fs::Permissions;
    use std::os::unix::fs::PermissionsExt;

    use tokio::net::{UnixListener, UnixStream};

    use super::*;

    /// Systems allow a socket's path little more than this.
    const MAX_PATH_BYTES: usize = 100;

    pub struct Socket {
        listener: UnixListener,
        _elsewhere: Option<tempfile::TempDir>,
    }

    impl Socket {
        pub fn bind(folder: &Path) -> io::Result<Socket> {
            let run = folder.join(RUN_FOLDER);
            let private = Permissions::from_mode(0o700);
            crate::folder::create_private(&run)?;
            std::fs::set_permissions(&run, private.clone())?;
            let fits = run
                .join("control.sock")
                .to_str()
                .is_some_and(|path| path.len() <= MAX_PATH_BYTES);
            let elsewhere = (!fits).then(|| {
                tempfile::Builder::new()
                    .prefix("tollbar-")
                    .permissions(private)
                    .tempdir_in("/tmp")
            });
            let elsewhere = elsewhere.transpose()?;
            let path = elsewhere
                .as_ref()
                .map_or(&*run, |folder| folder.path())
                .join("control.sock");
            let _ = std::fs::remove_file(&path);
            let listener = UnixListener::bind(&path)?;
            std::fs::write(folder.join(ADDRESS_FILE), path.to_string_lossy().as_bytes())?;
            for file in [path, folder.join(ADDRESS_FILE)] {
                std::fs::set_permissions(file, Permissions::from_mode(0o600))?;
            }
            Ok(Socket {
                listener,
                _elsewhere: elsewhere,
            })
        }

        pub async fn accept(&mut self) -> io::Result<UnixStream> {
            Ok(self.listener.accept().await?.0)
        }
    }

    pub async fn connect(address: &str) -> io::Result<UnixStream> {
        UnixStream::connect(address).await
    }
}

#[cfg(windows)]
mod platform {
    use tokio::net::windows::named_pipe::{
        ClientOptions, NamedPipeClient, NamedPipeServer, ServerOptions,
    };

    use super::*;

    /// By default only the pipe's creator and administrators may write to it, and only from this
    /// computer.
    pub struct Socket {
        address: String,
        next: NamedPipeServer,
    }

    impl Socket {
        pub fn bind(folder: &Path) -> io::Result<Socket> {
            let address = format!(r"\\.\pipe\tollbar-{:032x}", rand::random::<u128>());
            let next = ServerOptions::new()
                .first_pipe_instance(true)
                .create(&address)?;
            crate::folder::create_private(&folder.join(RUN_FOLDER))?;
            std::fs::write(folder.join(ADDRESS_FILE), &address)?;
            Ok(Socket { address, next })
        }

        pub async fn accept(&mut self) -> io::Result<NamedPipeServer> {
            let connected = self.next.connect().await;
            let pipe =
                std::mem::replace(&mut self.next, ServerOptions::new().create(&self.address)?);
            connected.map(|()| pipe)
        }
    }

    pub async fn connect(address: &str) -> io::Result<NamedPipeClient> {
        const ERROR_PIPE_BUSY: i32 = 231;
        for _ in 0..100 {
            match ClientOptions::new().open(address) {
                Err(error) if error.raw_os_error() == Some(ERROR_PIPE_BUSY) => {
                    tokio::time::sleep(std::time::Duration::from_millis(20)).await;
                }
                opened => return opened,
            }
        }
        Err(io::ErrorKind::TimedOut.into())
    }
}
