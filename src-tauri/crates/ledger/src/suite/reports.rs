//! Totals and pages of calls, held to a plain list of what was sold.

use super::*;

const QUARTER_MS: i64 = 15 * MINUTE_MS;

struct Sold {
    id: CallId,
    at_ms: i64,
    buyer: usize,
    product: usize,
    price: i64,
}

pub async fn reports_agree_with_the_calls_for_any_range_even_if_the_clock_goes_back(
    new_backend: NewBackend,
) {
    let books = Books::new(new_backend).await;
    let mut random = StdRng::seed_from_u64(402);
    let products = ["a", "b", "c"].map(|name| {
        Arc::new(Product {
            server_id: books.product.server_id,
            server_name: "docs".into(),
            kind: "tool".into(),
            name: name.into(),
        })
    });
    let mut buyers = Vec::new();
    for byte in 1..4 {
        let holder = Holder::New {
            label: byte.to_string(),
        };
        let issue = Issue {
            hash: KeyHash([byte; 16]),
            holder,
            servers: Vec::new(),
            gift: Micros::DOLLAR,
            discount_percent: None,
        };
        buyers.push(books.ledger.issue_key(issue).await.unwrap().id);
    }
    let (first_ms, mut sold) = (books.now_ms.load(Ordering::SeqCst), Vec::new());
    for _ in 0..200 {
        books.wait(random.random_range(-200..300) * MINUTE_MS);
        let (buyer, product, price) = (
            random.random_range(0..3),
            random.random_range(0..3),
            random.random_range(1..99),
        );
        let sale = Sale {
            product: products[product].clone(),
            ..books.sale(REQUEST)
        };
        let id = books
            .sell(buyers[buyer], price, sale)
            .await
            .unwrap()
            .call_id;
        sold.push(Sold {
            id,
            at_ms: books.now_ms.load(Ordering::SeqCst),
            buyer,
            product,
            price,
        });
    }

    for _ in 0..60 {
        let start_ms = first_ms + random.random_range(-100..600) * QUARTER_MS;
        let span_ms = start_ms..start_ms + random.random_range(0..500) * QUARTER_MS;
        let [buyer, product] =
            [(); 2].map(|()| Some(random.random_range(0..5usize)).filter(|at| *at < 3));
        let of_product = sold.iter().filter(|call| {
            span_ms.contains(&call.at_ms) && product.is_none_or(|at| at == call.product)
        });

        let charged = Micros(of_product.clone().map(|call| call.price).sum());
        let chosen = product.map(|at| &*products[at]);
        let mut snapshot = books.ledger.snapshot().await.unwrap();
        let series = snapshot
            .series(&[span_ms.start, span_ms.end], chosen)
            .await
            .unwrap();
        let rollups = snapshot.by_product(span_ms.clone()).await.unwrap();
        drop(snapshot);
        let own = rollups.iter().filter(|rollup| {
            product.is_none_or(|at| rollup.product.as_ref() == Some(&products[at]))
        });
        assert_eq!(
            (
                series[0].charged,
                own.map(|rollup| rollup.tally.charged).sum()
            ),
            (charged, charged)
        );

        let is_wanted = |other: &Product| product.is_none_or(|at| *products[at] == *other);
        let query = CallQuery {
            span_ms: span_ms.clone(),
            buyer: buyer.map(|at| buyers[at]),
            is_wanted: Some(&is_wanted),
        };
        let (mut listed, mut before) = (Vec::new(), None);
        loop {
            let page = books.ledger.calls(&query, before, 7).await.unwrap();
            listed.extend(page.calls.iter().map(|call| call.id));
            before = page.next;
            if before.is_none() {
                break;
            }
        }
        let expected = of_product
            .filter(|call| buyer.is_none_or(|at| at == call.buyer))
            .map(|call| call.id);
        assert_eq!(listed, expected.rev().collect::<Vec<_>>());
    }
    assert_eq!(books.problems().await, Vec::<String>::new());
}
