//! Which resource or template prices a URI.
//!
//! Servers differ in how they match and normalise URIs, so every item that a URI might reach counts:
//! if one of them is hidden the URI is, and otherwise the dearest sets the price.

use std::collections::HashMap;

use percent_encoding::percent_decode_str;
use regex_lite::Regex;
use tollbar_money::Micros;

use crate::{Item, ItemKind};

/// `None` for what is hidden.
type Price = Option<Micros>;

#[derive(Default)]
pub struct Uris {
    /// By their plainest spelling.
    resources: HashMap<String, Vec<(Item, Price)>>,
    templates: Vec<Template>,
}

struct Template {
    item: Item,
    price: Price,
    /// The URIs that it sells.
    exact: Regex,
    /// The plain spellings that some server might still route to it.
    loose: Regex,
}

impl Uris {
    /// Takes every resource and template that the server offers, hidden ones too.
    pub fn new(offered: impl IntoIterator<Item = (Item, Price)>) -> Uris {
        let mut uris = Uris::default();
        for (item, price) in offered {
            match item.kind {
                ItemKind::Resource => uris
                    .resources
                    .entry(plain(&item.name))
                    .or_default()
                    .push((item, price)),
                ItemKind::Template => {
                    let exact = Regex::new(&pattern(&item.name, str::to_owned));
                    let loose = Regex::new(&pattern(
                        item.name
                            .split('?')
                            .next()
                            .unwrap_or_default()
                            .trim_end_matches(['{', '/']),
                        decoded,
                    ));
                    uris.templates.extend(exact.and_then(|exact| {
                        Ok(Template {
                            item,
                            price,
                            exact,
                            loose: loose?,
                        })
                    }));
                }
                ItemKind::Tool | ItemKind::Prompt => {}
            }
        }
        uris
    }

    pub fn sold_as(&self, uri: &str) -> Option<&Item> {
        let spelled_plainly = plain(uri);
        let alike = self
            .resources
            .get(&spelled_plainly)
            .map_or(&[][..], Vec::as_slice);
        // A server always prefers a resource that it lists to a template.
        if let Some((item, price)) = alike.iter().find(|(item, _)| item.name == uri) {
            return price.map(|_| item);
        }
        let climbs = spelled_plainly
            .split(['/', ':'])
            .any(|segment| matches!(segment, "." | ".."));
        let is_suspect = climbs || uri.trim() != uri || spelled_plainly.contains(char::is_control);
        if is_suspect
            || !self
                .templates
                .iter()
                .any(|template| template.exact.is_match(uri))
        {
            return None;
        }
        let templates = self.templates.iter().filter(|template| {
            template.exact.is_match(uri) || template.loose.is_match(&spelled_plainly)
        });
        let reachable = templates
            .map(|template| (&template.item, template.price))
            .chain(alike.iter().map(|(item, price)| (item, *price)));
        let quotes: Option<Vec<_>> = reachable
            .map(|(item, price)| Some((price?, item)))
            .collect();
        quotes?
            .into_iter()
            .max_by_key(|(price, _)| *price)
            .map(|(_, item)| item)
    }
}

fn decoded(text: &str) -> String {
    let mut text = percent_decode_str(text)
        .decode_utf8_lossy()
        .to_lowercase()
        .replace('\\', "/");
    while text.contains("//") {
        text = text.replace("//", "/");
    }
    text
}

/// Without what servers commonly ignore: case, escapes, doubled and trailing slashes, query and fragment.
fn plain(uri: &str) -> String {
    decoded(uri.split(['?', '#']).next().unwrap_or_default())
        .trim_end_matches('/')
        .to_owned()
}

/// An RFC 6570 template as a regular expression.
fn pattern(template: &str, spell: fn(&str) -> String) -> String {
    let mut pattern = String::from("^");
    for (index, piece) in template.split('{').enumerate() {
        let (expression, literal) = piece
            .split_once('}')
            .filter(|_| index > 0)
            .unwrap_or(("", piece));
        pattern += match expression.chars().next() {
            None => "",
            Some('+') => ".+",
            Some('#') => "(#.*)?",
            Some('?' | '&') => "([?&][^#]*)?",
            Some('/') if expression.contains(['*', ',']) => "(/[^?#]*)?",
            Some('/') => "(/[^/?#]*)?",
            Some('.') => r"(\.[^/?#]*)?",
            Some(';') => "(;[^/?#]*)?",
            Some(_) if expression.ends_with('*') => "[^?#]+",
            Some(_) => "[^/?#]+",
        };
        pattern += &regex_lite::escape(&spell(literal));
    }
    pattern + "$"
}

#[cfg(test)]
mod tests {
    use super::*;

    fn uris(offered: &[(&str, &str)]) -> Uris {
        let kind = |name: &str| {
            if name.contains('{') {
                ItemKind::Template
            } else {
                ItemKind::Resource
            }
        };
        Uris::new(offered.iter().map(|(name, price)| {
            (
                Item::new(kind(name), *name),
                price.parse::<crate::Price>().unwrap().dearest(),
            )
        }))
    }

    #[test]
    fn a_uri_is_sold_as_its_resource_or_else_its_template() {
        let uris = uris(&[
            ("doc://a/index", "free"),
            ("doc://a/{page}", "0.01"),
            ("q://find{?text,limit}", "free"),
        ]);
        let sold_as = |uri| uris.sold_as(uri).map(|item| &*item.name);
        assert_eq!(sold_as("doc://a/index"), Some("doc://a/index"));
        assert_eq!(sold_as("doc://a/caf%C3%A9"), Some("doc://a/{page}"));
        assert_eq!(sold_as("q://find?text=../x"), Some("q://find{?text,limit}"));
        assert_eq!(
            [
                sold_as("doc://a/b/c"),
                sold_as("doc://b/x"),
                sold_as("doc://a/")
            ],
            [None; 3]
        );
    }

    #[test]
    fn a_free_template_is_no_way_round_a_price() {
        let uris = uris(&[
            ("file:///{+path}", "free"),
            ("file:///secret.txt", "hidden"),
            ("file:///report.pdf", "5"),
            ("file:///admin/{name}", "hidden"),
            ("file:///pro/{name}{?page}", "1"),
        ]);
        assert_eq!(
            uris.sold_as("file:///notes/a.txt").unwrap().name,
            "file:///{+path}"
        );
        for uri in [
            "secret.txt",
            "Secret.TXT",
            "%73ecret.txt",
            "/secret.txt/",
            "secret.txt?x",
            "a/../secret.txt",
            "a/%2e%2e/b",
            "sec\tret.txt",
            "ADMIN/x",
            "admin%2Fx",
        ] {
            assert_eq!(uris.sold_as(&format!("file:///{uri}")), None, "{uri}");
        }
        assert_eq!(
            uris.sold_as("file:///REPORT.pdf#1").unwrap().name,
            "file:///report.pdf"
        );
        assert_eq!(
            uris.sold_as("file:///Pro/a?page=2").unwrap().name,
            "file:///pro/{name}{?page}"
        );
    }
}
