//! A server's instructions, which clients hand to their model, as buyers get them.

use tollbar_pricing::{Item, Prices};
use tollbar_upstream::Upstream;

use super::offered;

/// The owner's replacement, or else the server's own without the sentences that name something hidden.
pub fn instructions_for_buyers(
    upstream: &Upstream,
    prices: &Prices,
    replacement: Option<&str>,
) -> Option<String> {
    let catalog = upstream.status().catalog;
    let instructions = match replacement {
        Some(replacement) => upstream.log().mask(replacement),
        None => {
            let is_hidden = |item: &Item| {
                prices
                    .get(item)
                    .and_then(|priced| priced.plan.dearest())
                    .is_none()
            };
            let hidden = offered(&catalog).filter(|(item, _)| is_hidden(item));
            let names: Vec<&str> = hidden.map(|(_, definition)| &*definition.name).collect();
            without_hidden(catalog.instructions.as_deref()?, &names)
        }
    };
    (!instructions.trim().is_empty()).then_some(instructions)
}

/// `hidden` are names of tools and prompts, and URIs of resources.
fn without_hidden(instructions: &str, hidden: &[&str]) -> String {
    let hidden: Vec<&str> = hidden
        .iter()
        .copied()
        .filter(|name| instructions.contains(name))
        .collect();
    let is_fit = |sentence: &&str| !hidden.iter().any(|name| names(sentence, name));
    let mut kept = Vec::new();
    for line in instructions.split('\n') {
        let sentences: Vec<&str> = line.split_inclusive(". ").collect();
        let fit: Vec<&str> = sentences.iter().copied().filter(is_fit).collect();
        if fit.len() == sentences.len() {
            kept.push(line.to_owned());
        } else if !is_list_item(line) && !fit.is_empty() {
            kept.push(fit.concat().trim_end().to_owned());
        }
    }
    kept.join("\n")
}

/// All of a list's item is about the thing that it names.
fn is_list_item(line: &str) -> bool {
    let line = line.trim_start();
    let after_number = line.trim_start_matches(|c: char| c.is_ascii_digit());
    line.starts_with(['-', '*', '|'])
        || after_number.len() < line.len() && after_number.starts_with(['.', ')'])
}

/// A name that is also a word, such as `search`, counts only where it is written as a name.
fn names(sentence: &str, name: &str) -> bool {
    let is_in_name = |c: char| c.is_alphanumeric() || matches!(c, '_' | '-');
    let is_a_word = name.chars().all(char::is_lowercase);
    sentence.match_indices(name).any(|(at, _)| {
        let before = &sentence[..at];
        let after = &sentence[at + name.len()..];
        let is_marked = before.ends_with(['`', '"', '\'', '*'])
            || after.starts_with(['(', ':'])
            || after.starts_with(" tool")
            || ["call ", "use ", "run "]
                .iter()
                .any(|verb| before.to_lowercase().ends_with(verb));
        !before.ends_with(is_in_name) && !after.starts_with(is_in_name) && (is_marked || !is_a_word)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_names_a_hidden_thing_is_left_out() {
        let instructions = "You can search here. Use `search` first. Then get_page_text.\n\n\
                            - get_page: reads a page. It is slow.\n1. The search tool is fast.\nCall search, and wait.";
        assert_eq!(
            without_hidden(instructions, &["search", "get_page"]),
            "You can search here. Then get_page_text.\n"
        );
        assert_eq!(without_hidden(instructions, &["purge"]), instructions);
    }
}
