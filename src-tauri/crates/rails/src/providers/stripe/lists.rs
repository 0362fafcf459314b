//! The lists that Stripe gives a page at a time, and which of them hold what Tollbar has missed.

use std::ops::Range;

use futures_util::{Stream, stream};
use serde_json::Value;

use super::client::{Client, Form, array, form, text};
use super::error::StripeError;
use super::events;

const DAY_SECONDS: i64 = 24 * 60 * 60;

pub struct List {
    path: &'static [&'static str],
    query: Form,
}

enum Cursor {
    Start,
    After(String),
    End,
}

impl List {
    pub fn all(path: &'static [&'static str]) -> List {
        List {
            path,
            query: Form::new(),
        }
    }

    fn since(path: &'static [&'static str], seconds: i64) -> List {
        List {
            path,
            query: form([("created[gte]", &seconds.max(0))]),
        }
    }

    pub fn refunds_of(charge_id: &str) -> List {
        List {
            path: &["refunds"],
            query: form([("payment_intent", &charge_id)]),
        }
    }

    /// All that may have happened in a span of seconds. Events are kept for 30 days; beyond that, the
    /// objects themselves are read, from as long before as each kind can take to end.
    pub fn covering(span: Range<i64>) -> Vec<List> {
        if span.end - span.start >= 29 * DAY_SECONDS {
            return vec![
                List::since(&["checkout", "sessions"], span.start - 15 * DAY_SECONDS),
                List::since(&["refunds"], span.start - 45 * DAY_SECONDS),
                List::since(&["disputes"], span.start - 180 * DAY_SECONDS),
            ];
        }
        // Expired checkouts change no balance, and strangers can cause many.
        let mut types = events::TYPES.to_vec();
        types.retain(|kind| *kind != "checkout.session.expired");
        let mut events = List::since(&["events"], span.start);
        events.query.extend(array("types", &types));
        vec![events]
    }

    /// Each page is asked for only when the one before has been taken.
    pub fn pages(
        self,
        client: &Client,
    ) -> impl Stream<Item = Result<Vec<Value>, StripeError>> + Send {
        stream::try_unfold(
            (self, Cursor::Start),
            move |(list, mut cursor)| async move {
                let page = list.next_page(client, &mut cursor).await?;
                Ok(page.map(|objects| (objects, (list, cursor))))
            },
        )
    }

    async fn next_page(
        &self,
        client: &Client,
        cursor: &mut Cursor,
    ) -> Result<Option<Vec<Value>>, StripeError> {
        let mut query = self.query.clone();
        query.extend(form([("limit", &100)]));
        match cursor {
            Cursor::Start => {}
            Cursor::After(id) => query.push(("starting_after".into(), id.clone())),
            Cursor::End => return Ok(None),
        }
        let mut page = client.get(self.path, &query).await?;
        let Some(Value::Array(objects)) = page.get_mut("data").map(Value::take) else {
            return Err(StripeError::Answer("it is not a list".into()));
        };
        *cursor = match objects.last() {
            Some(last) if page["has_more"] == true => cursor.advanced_to(text(last, "id")?),
            _ => Cursor::End,
        };
        Ok(Some(objects))
    }
}

impl Cursor {
    /// A page that ends where the one before did would be read for ever, so it counts as the last.
    fn advanced_to(&self, id: String) -> Cursor {
        match self {
            Cursor::After(before) if *before == id => Cursor::End,
            _ => Cursor::After(id),
        }
    }
}
