//! What strangers send about money: tokens, webhooks and wallets' credentials.

use std::sync::{Arc, LazyLock};

use data_encoding::{BASE64URL_NOPAD, HEXLOWER};
use hmac::{Hmac, KeyInit, Mac};
use sha2::Sha256;
use tollbar_money::{Micros, Mode};
use tollbar_rails::custom::Custom;
use tollbar_rails::stripe::Stripe;
use tollbar_rails::wallet::{Carriers, Credential, NETWORKS};
use tollbar_rails::{Event, Rail, WebhookSecret};
use tollbar_tokens::keys::{is_genuine, tidy};
use tollbar_tokens::{Link, Reference, Session, Signer, Token};

const NOW: i64 = 1_800_000_000;
const SECRET: &str = "whsec_fuzz";

/// Nothing opens that was not signed here, and what was signed is read without a panic whatever it holds.
pub fn tokens(input: &[u8]) {
    fn opens<T: Token>(signer: &Signer, input: &[u8]) -> bool {
        let signed = format!(
            "{}{}",
            T::PREFIX,
            BASE64URL_NOPAD.encode(&signer.sign_bytes(T::PURPOSE, input.into()))
        );
        if let Some(again) = signer.verify::<T>(&signed).map(|value| signer.sign(&value)) {
            assert!(signer.verify::<T>(&again).is_some());
        }
        signer
            .verify::<T>(&String::from_utf8_lossy(input))
            .is_some()
    }
    let signer = Signer::new(&[7; 32]);
    assert!(
        !opens::<Link>(&signer, input)
            && !opens::<Reference>(&signer, input)
            && !opens::<Session>(&signer, input)
    );
    assert!(!Mode::ALL.into_iter().any(|mode| is_genuine(
        &signer,
        mode,
        tidy(&String::from_utf8_lossy(input))
    )));
}

/// The first line stands for the signature's header and the rest for the body. No header that is made up
/// passes, and no genuine event moves a negative or an overflowing amount.
pub fn webhooks(input: &[u8]) {
    static RAILS: LazyLock<[Rail; 2]> = LazyLock::new(|| {
        let unused = "http://127.0.0.1:9";
        let custom = Custom::new(unused, WebhookSecret::new(SECRET.as_bytes())).unwrap();
        let stripe = Stripe::new(Mode::Test, "sk_test_fuzz", Some(SECRET.into()), unused).unwrap();
        [
            Rail::Custom(Arc::new(custom)),
            Rail::Stripe(Arc::new(stripe)),
        ]
    });
    let text = String::from_utf8_lossy(input);
    let (made_up, body) = text.split_once('\n').unwrap_or((&text, ""));
    let (now, standard) = (
        NOW.to_string(),
        WebhookSecret::new(SECRET.as_bytes()).sign("e".into(), NOW, body.as_bytes()),
    );
    let mac = Hmac::<Sha256>::new_from_slice(SECRET.as_bytes())
        .unwrap()
        .chain_update(format!("{NOW}.{body}"));
    let stripes = format!(
        "t={NOW},v1={}",
        HEXLOWER.encode(&mac.finalize().into_bytes())
    );

    for (rail, genuine) in RAILS.iter().zip([&standard.signatures, &stripes]) {
        let read = |signature: &str| {
            let header = |name: &str| match name {
                "webhook-id" => Some("e"),
                "webhook-timestamp" => Some(&*now),
                _ => Some(signature),
            };
            rail.read(header, NOW, body.as_bytes())
        };
        assert!(read(made_up).is_err());
        if let Ok(Some(Event::Paid { amount, .. } | Event::TakenBack { amount, .. })) =
            read(genuine)
        {
            assert!((Micros::ZERO..=Micros::MAX).contains(&amount));
        }
    }
}

/// A credential is refused briefly, or is of no negative amount and signed by nobody.
pub fn credentials(input: &[u8]) {
    let text = String::from_utf8_lossy(input);
    for carrier in [
        "x402/payment",
        "org.paymentauth/credential",
        "authorization",
    ] {
        let sent = |name: &str| (name == carrier).then_some(&*text);
        match Credential::find(Carriers {
            header: sent,
            meta: sent,
        }) {
            Some(Ok(Credential { authorization, .. })) => {
                assert!(
                    authorization.amount() >= Micros::ZERO && authorization.valid_before() >= 0
                );
                assert!(!authorization.is_signed_by_payer(&NETWORKS[0]));
            }
            Some(Err(reason)) => assert!(reason.chars().count() < 200),
            None => {}
        }
    }
}
