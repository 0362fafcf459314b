//! What strangers send about money: tokens, webhooks and wallets' credentials.

use std::sync::LazyLock;

use data_encoding::{BASE64, BASE64URL_NOPAD, HEXLOWER};
use hmac::{Hmac, KeyInit, Mac};
use sha2::Sha256;
use tollbar_money::{Micros, Mode};
use tollbar_rails::providers::{custom, stripe};
use tollbar_rails::wallet::{Carriers, Credential, NETWORKS};
use tollbar_rails::{Event, Kind, Rail, Reversal, Values, Webhook, WebhookSecret};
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

fn connect(kind: &Kind, settings: &[(&'static str, &str)]) -> Rail {
    let mut values = Values::default();
    for (name, value) in settings {
        values.set(name, value);
    }
    (kind.connect)(Mode::Test, &values).unwrap()
}

/// The first line stands for the signature's header and the rest for the body. No header that is made up
/// passes, and no genuine event moves a negative or an overflowing amount.
pub fn webhooks(input: &[u8]) {
    const UNUSED_URL: &str = "http://127.0.0.1:9";
    static CUSTOM: LazyLock<Rail> = LazyLock::new(|| {
        let secret = format!("whsec_{}", BASE64.encode(SECRET.as_bytes()));
        connect(
            &custom::KIND,
            &[("checkout_url", UNUSED_URL), ("secret", &secret)],
        )
    });
    static STRIPE: LazyLock<Rail> = LazyLock::new(|| {
        connect(
            &stripe::KIND,
            &[
                ("key", "sk_test_fuzz"),
                ("signing_secret", SECRET),
                ("api_url", UNUSED_URL),
            ],
        )
    });
    let text = String::from_utf8_lossy(input);
    let (made_up, body) = text.split_once('\n').unwrap_or((&text, ""));

    let standard = WebhookSecret::new(SECRET.as_bytes()).sign("e".into(), NOW, body.as_bytes());
    check_webhook(&CUSTOM, body, made_up, &standard.signatures);

    let mac = Hmac::<Sha256>::new_from_slice(SECRET.as_bytes()).unwrap();
    let tag = mac
        .chain_update(format!("{NOW}.{body}"))
        .finalize()
        .into_bytes();
    check_webhook(
        &STRIPE,
        body,
        made_up,
        &format!("t={NOW},v1={}", HEXLOWER.encode(&tag)),
    );
}

fn check_webhook(rail: &Rail, body: &str, made_up: &str, genuine: &str) {
    let read = |signature: &str| {
        let header = |name: &str| match name {
            "webhook-id" => Some("e".into()),
            "webhook-timestamp" => Some(NOW.to_string()),
            _ => Some(signature.into()),
        };
        rail.read_webhook(&Webhook {
            header: &header,
            body: body.as_bytes(),
            now_seconds: NOW,
        })
    };
    assert!(read(made_up).is_err());
    if let Ok(Some(Event::Paid { amount, .. } | Event::Reversed(Reversal { amount, .. }))) =
        read(genuine)
    {
        assert!((Micros::ZERO..=Micros::MAX).contains(&amount));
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
