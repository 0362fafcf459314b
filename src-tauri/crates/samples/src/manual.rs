//! Tollbar's manual, cut into sections and searched by words.

use include_dir::{Dir, include_dir};

static PAGES: Dir = include_dir!("$CARGO_MANIFEST_DIR/../../../docs");

pub struct Section {
    pub page: &'static str,
    pub heading: &'static str,
    pub text: &'static str,
    heading_words: Vec<String>,
    words: Vec<String>,
}

/// Each page's name and Markdown. The name is that of its file, whichever folder holds it.
pub fn pages() -> impl Iterator<Item = (&'static str, &'static str)> {
    let in_folders = PAGES.dirs().flat_map(Dir::files);
    in_folders.chain(PAGES.files()).filter_map(|file| {
        let name = file.path().file_name()?.to_str()?.strip_suffix(".md")?;
        Some((name, file.contents_utf8()?))
    })
}

pub fn sections() -> Vec<Section> {
    let cut = |(page, markdown): (&'static str, &'static str)| {
        markdown.split("\n## ").map(move |section| {
            let (heading, text) = section.split_once('\n').unwrap_or((section, ""));
            let heading = heading.trim_start_matches('#').trim();
            let text = text.trim();
            Section {
                page,
                heading,
                text,
                heading_words: words(heading),
                words: words(text),
            }
        })
    };
    pages().flat_map(cut).collect()
}

fn words(text: &str) -> Vec<String> {
    text.split(|c: char| !c.is_alphanumeric())
        .filter(|word| !word.is_empty())
        .map(str::to_lowercase)
        .collect()
}

/// Best first: by how many of the query's words a section has, then by how prominently.
pub fn search<'a>(sections: &'a [Section], query: &str) -> Vec<&'a Section> {
    let mut terms = words(query);
    terms.truncate(32);
    let score = |section: &Section| {
        let hits = |words: &[String], term: &str| {
            words
                .iter()
                .filter(|word| word.starts_with(term))
                .count()
                .min(5)
        };
        let weights = terms
            .iter()
            .map(|term| 10 * hits(&section.heading_words, term) + hits(&section.words, term));
        weights.fold((0, 0), |(matched, total), weight| {
            (matched + usize::from(weight > 0), total + weight)
        })
    };
    let mut found: Vec<_> = sections
        .iter()
        .map(|section| (score(section), section))
        .filter(|(score, _)| score.0 > 0)
        .collect();
    found.sort_by_key(|(score, _)| std::cmp::Reverse(*score));
    found.into_iter().map(|(_, section)| section).collect()
}
