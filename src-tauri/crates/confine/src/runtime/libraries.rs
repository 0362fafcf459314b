//! The shared libraries that a compiled program brings with it.

use std::path::{Path, PathBuf};

use elf::ElfStream;
use elf::abi::{DT_NEEDED, DT_RPATH, DT_RUNPATH, PT_INTERP};
use elf::endian::AnyEndian;

use super::{Author, Needs, installs};
use crate::places::{is_system, open};

/// Adds each library that the program's own search path finds, and those that they load in turn.
pub fn add_loaded_by(needs: &mut Needs, program: &Path, author: Author) {
    for library in loaded_by(program).unwrap_or_default() {
        let Ok(file) = library.canonicalize() else {
            continue;
        };
        if is_system(&file) || !needs.seen.insert(library.clone()) {
            continue;
        }
        let author = needs.author_of(&library, needs.author_after(program, author));
        needs.add_links(&library);
        if !installs::add_install_of(needs, &file) {
            needs.add(&library, author);
            add_loaded_by(needs, &file, author);
        }
    }
}

/// Where the loader would look. None for a script, or a program that is linked statically.
fn loaded_by(program: &Path) -> Option<Vec<PathBuf>> {
    let file = open(program)?;
    let size = file.metadata().ok()?.len();
    let mut elf = ElfStream::<AnyEndian, _>::open_stream(file).ok()?;
    // A damaged header could otherwise ask for any amount of memory.
    let fits = |bytes: u64| bytes <= size;
    if !elf.segments().iter().all(|segment| fits(segment.p_filesz)) {
        return None;
    }
    let entries: Vec<_> = elf.dynamic().ok()??.iter().collect();
    let loader = elf
        .segments()
        .iter()
        .find(|segment| segment.p_type == PT_INTERP)
        .copied();
    let loader = loader.and_then(|segment| {
        Some(
            str::from_utf8(elf.segment_data(&segment).ok()?)
                .ok()?
                .trim_end_matches('\0')
                .into(),
        )
    });

    let header = *elf.section_header_by_name(".dynstr").ok()??;
    let strings = elf.section_data_as_strtab(&header).ok()?;
    let texts = |tags: &'static [i64]| {
        let tagged = entries.iter().filter(|entry| tags.contains(&entry.d_tag));
        tagged.filter_map(|entry| strings.get(entry.d_val().try_into().ok()?).ok())
    };
    let origin = program.parent()?.to_str()?;
    let folders = texts(&[DT_RPATH, DT_RUNPATH]).flat_map(|list| list.split(':'));
    let folders = folders.map(|folder| {
        PathBuf::from(
            folder
                .replace("${ORIGIN}", origin)
                .replace("$ORIGIN", origin),
        )
    });
    let libraries =
        folders.flat_map(|folder| texts(&[DT_NEEDED]).map(move |name| folder.join(name)));
    Some(
        libraries
            .chain(loader)
            .filter(|path| path.is_absolute())
            .collect(),
    )
}
