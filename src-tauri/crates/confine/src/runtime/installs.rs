//! The folders in which languages and package managers install programs.

use std::path::Path;

use super::Needs;
use crate::places::{entries_of, is_among, is_system, links_to, name_of, node_modules_around};

/// What a language's install needs. Its `etc`, and conda's `pkgs` and `envs`, are left out.
const LANGUAGE_PARTS: &str =
    "bin conda-meta conf etc/fonts include lib lib64 libexec release share ssl";
/// Homebrew's packages link to one another. Its `var` and the rest of its `etc` hold services' data and passwords.
const HOMEBREW_PARTS: &str =
    "Cellar Frameworks bin etc/ca-certificates etc/openssl@3 lib opt share";
/// A package manager or a version manager owns all that is in these.
const MANAGED_FOLDERS: &str = ".asdf .nodenv .nvm .pyenv .rbenv .volta Cellar";
const NIX_STORE: &str = "/nix/store";

/// Adds the install that holds a file, and says whether there is one.
pub fn add_install_of(needs: &mut Needs, file: &Path) -> bool {
    if file.starts_with(NIX_STORE) {
        needs.add_installed(Path::new(NIX_STORE));
        return true;
    }
    let cellar = file.ancestors().find(|folder| name_of(folder) == "Cellar");
    if let Some(homebrew) = cellar.and_then(Path::parent) {
        needs.add_parts(homebrew, HOMEBREW_PARTS);
        return true;
    }
    let prefix = prefix_of(file)
        .filter(|prefix| needs.places.dedicated(prefix).is_some() && is_language(prefix));
    if let Some(prefix) = prefix {
        needs.add_parts(prefix, LANGUAGE_PARTS);
    }
    prefix.is_some()
}

/// Whether a file is part of installed software, as opposed to the owner's own code.
pub fn is_installed(path: &Path) -> bool {
    let Ok(file) = path.canonicalize() else {
        return false;
    };
    let is_in_install = |file: &Path| {
        let is_shim = file
            .parent()
            .is_some_and(|folder| name_of(folder) == "shims");
        is_shim || prefix_of(file).is_some_and(is_environment) && !file.is_symlink()
    };
    let is_managed = file.iter().any(|part| {
        part.to_str()
            .is_some_and(|part| is_among(part, MANAGED_FOLDERS))
    });
    let is_packaged = is_system(&file)
        && file
            .parent()
            .is_some_and(|folder| name_of(folder).ends_with("bin"))
        || file.starts_with(NIX_STORE)
        || node_modules_around(&file).is_some();
    is_packaged
        || is_managed
        || is_in_install(&file)
        || links_to(path).iter().any(|link| is_in_install(&link.at))
}

/// Whether a folder is a language's install or a virtual environment.
pub fn is_environment(prefix: &Path) -> bool {
    prefix.join("pyvenv.cfg").is_file() || is_language(prefix)
}

/// `PREFIX` for `PREFIX/bin/program`.
pub fn prefix_of(program: &Path) -> Option<&Path> {
    program
        .parent()
        .filter(|folder| name_of(folder) == "bin")?
        .parent()
}

/// Whether Node, Python, conda, Ruby or Java is installed here, as opposed to a project that has a `bin`.
fn is_language(prefix: &Path) -> bool {
    let has_python = || {
        let libraries = entries_of(&prefix.join("lib"));
        libraries
            .iter()
            .any(|folder| name_of(folder).starts_with("py") && folder.join("os.py").is_file())
    };
    let signs = ["bin/node", "conda-meta", "lib/ruby", "lib/modules"];
    signs.iter().any(|sign| prefix.join(sign).exists()) || has_python()
}
