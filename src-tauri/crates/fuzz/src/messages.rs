//! JSON-RPC messages, and the lines and events that carry them.

use futures_util::FutureExt;
use serde_json::Value;
use tokio::io::{AsyncRead, AsyncReadExt};
use tollbar_mcp::{Message, Object, json};
use tollbar_upstream::framing::{Frame, Frames, Lines};

/// What is accepted means what it does to serde_json, and can be passed on as one line.
pub fn envelope(input: &[u8]) {
    let text = String::from_utf8_lossy(input);
    let tree = |text: &str| serde_json::from_str::<Value>(text).ok();
    let mut outline = json::Outline::default();
    outline.feed(input);
    let Ok(compact) = json::compact(&text) else {
        return assert_eq!(tree(&text), None);
    };
    let is_mended = compact.matches("\\ufffd").count() > text.matches("\\ufffd").count();
    assert_eq!(tree(&compact).filter(|_| !is_mended), tree(&text));
    let Ok(message) = Message::parse(&compact) else {
        // Only a repeated key, which a tree hides, can be wrong with a plain notification.
        let is_plain = |whole: Value| {
            whole["jsonrpc"] == "2.0" && whole["method"].is_string() && whole.get("id").is_none()
        };
        let is_repeated =
            Object::parse(&compact).is_err_and(|error| error.to_string().contains("stands twice"));
        return assert!(is_repeated || !tree(&compact).is_some_and(is_plain));
    };
    assert!(!compact.contains(['\n', '\r']));

    // A tree cannot hold a number past the largest float.
    let Some(whole) = tree(&compact) else { return };
    match message {
        Message::Request { method, params, .. } | Message::Notification { method, params } => {
            assert_eq!(whole["method"], *method);
            if let Some(params) = Object::parse(&params)
                .ok()
                .filter(|params| !params.is_empty())
            {
                assert_eq!(tree(&params.to_json()).as_ref(), Some(&whole["params"]));
            }
        }
        Message::Response {
            outcome: Ok(result),
            ..
        } => assert_eq!(tree(&result).as_ref(), Some(&whole["result"])),
        Message::Response {
            outcome: Err(error),
            ..
        } => assert_eq!(tree(&error).as_ref(), Some(&whole["error"])),
    }
}

/// Lines and events are the same wherever a read ends, and none passes its limit.
pub fn framing(input: &[u8]) {
    const LIMIT: usize = 64;
    let Some((cut, output)) = input.split_first() else {
        return;
    };
    let in_two_reads = || {
        let (first, second) = output.split_at(output.len().min((*cut).into()));
        first.chain(second)
    };

    let (mut lines, mut expected) = (
        Lines::new(in_two_reads(), LIMIT),
        output.split_inclusive(|byte| *byte == b'\n'),
    );
    while let Some(line) = lines.next().now_or_never().unwrap() {
        let whole = expected.next().unwrap();
        let whole = whole.strip_suffix(b"\n").unwrap_or(whole);
        assert_eq!(line.overflow.is_some(), whole.len() > LIMIT);
        let kept = &whole[..whole.len().min(LIMIT)];
        assert_eq!(line.bytes, kept.strip_suffix(b"\r").unwrap_or(kept));
    }
    assert_eq!(expected.next(), None);

    fn events(reader: impl AsyncRead + Unpin) -> Vec<(String, String)> {
        let mut frames = Frames::new(reader, LIMIT);
        let event = |frame| {
            if let Frame::Event { name, data } = frame {
                Some((name, data))
            } else {
                None
            }
        };
        std::iter::from_fn(|| frames.next().now_or_never().unwrap())
            .filter_map(event)
            .collect()
    }
    let all = events(output);
    assert_eq!(all, events(in_two_reads()));
    // A byte that is not UTF-8 becomes three.
    assert!(all.iter().all(|(_, data)| data.len() <= 4 * LIMIT));
}
