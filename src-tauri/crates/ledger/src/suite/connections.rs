//! Connections: what is kept of them, and for whom.

use super::{Books, KEY, MINUTE_MS, NewBackend};
use crate::*;

fn connection(books: &Books, number: u8) -> Connection {
    Connection {
        id: ConnectionId([number; 16]),
        key: KEY,
        server: books.product.server_id,
        app: App {
            name: "Notes".into(),
            host: "app.example".into(),
        },
        created_at_ms: number.into(),
    }
}

/// Their numbers, last used first.
fn listed(books: &Books) -> Vec<u8> {
    let records = books.ledger.connections(KEY).into_iter();
    records.map(|record| record.connection.id.0[0]).collect()
}

pub async fn a_strangers_connection_is_saved_only_once_its_key_is_paid_for(
    new_backend: NewBackend,
) {
    let mut books = Books::new(new_backend).await;
    let [first, ended] = [1, 2].map(|number| connection(&books, number));
    assert!(books.ledger.begin_connection(&first));
    assert!(!books.ledger.begin_connection(&first));
    books.restart().await;
    assert!(listed(&books).is_empty());

    assert!(books.ledger.use_connection(&first));
    books.ledger.begin_connection(&ended);
    books.ledger.end_connection(KEY, ended.id).await.unwrap();
    books.pay("p", 100, 100, "USD").await;
    let before = books.ledger.connections(KEY);
    books.restart().await;
    assert_eq!(listed(&books), [1]);
    assert_eq!(books.ledger.connections(KEY), before);
    assert!(!books.ledger.use_connection(&ended));
    assert!(books.problems().await.is_empty());
}

pub async fn an_ending_outlasts_a_crash_and_takes_the_connections_own_key(new_backend: NewBackend) {
    let mut books = Books::new(new_backend).await;
    books.pay("p", 100, 100, "USD").await;
    let own = connection(&books, 1);
    books.ledger.begin_connection(&own);
    let other_key = KeyHash([8; 16]);
    let ledger = &books.ledger;
    ledger.end_connection(other_key, own.id).await.unwrap();
    assert!(!ledger.has_connection_ended(KEY, own.id));

    ledger.end_connection(KEY, own.id).await.unwrap();
    assert!(ledger.vouches_for_browser(KEY, own.id));
    ledger.stop_vouching(KEY).await.unwrap();
    books.crash().await;
    assert!(!books.ledger.vouches_for_browser(KEY, own.id));
    assert!(books.ledger.has_connection_ended(KEY, own.id));
    assert!(!books.ledger.begin_connection(&own));
    assert_eq!(books.ledger.refresh_connection(&own, 9), Refresh::Ended);
}

pub async fn a_full_key_drops_its_least_used_connection_for_good(new_backend: NewBackend) {
    let mut books = Books::new(new_backend).await;
    books.pay("p", 100, 100, "USD").await;
    let most = MAX_CONNECTIONS_PER_KEY as u8;
    let all: Vec<_> = (0..most + 2).map(|n| connection(&books, n)).collect();
    for each in &all[..most.into()] {
        books.ledger.begin_connection(each);
        books.wait(MINUTE_MS);
    }
    books.ledger.use_connection(&all[0]);
    books.ledger.end_connection(KEY, all[9].id).await.unwrap();
    for each in &all[most.into()..] {
        books.wait(MINUTE_MS);
        books.ledger.begin_connection(each);
    }

    books.restart().await;
    assert_eq!(listed(&books).len(), MAX_CONNECTIONS_PER_KEY);
    assert_eq!(listed(&books)[..3], [most + 1, most, 0]);
    assert!(!books.ledger.use_connection(&all[1]));
    assert!(!books.ledger.use_connection(&all[9]));
}

pub async fn refreshes_keep_their_order_across_a_restart(new_backend: NewBackend) {
    let mut books = Books::new(new_backend).await;
    books.pay("p", 100, 100, "USD").await;
    let own = connection(&books, 1);
    let granted = books.ledger.refresh_connection(&own, 5);
    assert!(matches!(granted, Refresh::Granted { .. }));
    books.restart().await;

    books.wait(REFRESH_GRACE_MS);
    assert_eq!(books.ledger.refresh_connection(&own, 5), granted);
    assert_eq!(books.ledger.refresh_connection(&own, 4), granted);
    assert_eq!(books.ledger.refresh_connection(&own, 3), Refresh::Outdated);
    books.wait(1);
    assert_eq!(books.ledger.refresh_connection(&own, 4), Refresh::Outdated);
    let again = books.ledger.refresh_connection(&own, 5);
    assert!(matches!(again, Refresh::Granted { .. }) && again != granted);
}
