//! Reads a response as a series of JSON values, however the server chose to send them: as
//! server-sent events, one a line, or in one piece. Gateways do not always do as they are asked.

use std::io::{self, BufRead};
use std::ops::ControlFlow;

use serde_json::{Deserializer, Value};

/// Gives each value to `on_event`, until that breaks, and null for each line that holds none.
/// Returns whether the server showed that it had no more to send.
pub fn read_events(
    mut body: impl BufRead,
    mut on_event: impl FnMut(&Value) -> ControlFlow<()>,
) -> serde_json::Result<bool> {
    // Some servers send blank lines while they work, to keep the connection open.
    let first_byte = loop {
        match body.fill_buf().map_err(serde_json::Error::io)?.first().copied() {
            Some(byte) if byte.is_ascii_whitespace() => body.consume(1),
            first_byte => break first_byte,
        }
        if on_event(&Value::Null).is_break() {
            return Ok(true);
        }
    };
    // An event stream starts with a comment or with `data`, `event`, `id` or `retry`.
    if matches!(first_byte, None | Some(b':' | b'd' | b'e' | b'i' | b'r')) {
        return read_server_sent(body, on_event);
    }
    read_values(body, &mut on_event).map(|_| true)
}

fn read_server_sent(
    body: impl BufRead,
    mut on_event: impl FnMut(&Value) -> ControlFlow<()>,
) -> serde_json::Result<bool> {
    let mut data = Vec::new();
    // The blank line at the end is for a last event that lacks its own.
    for line in body.split(b'\n').chain([Ok(Vec::new())]) {
        let line = line.map_err(serde_json::Error::io)?;
        let field = line.strip_prefix(b"data:").map(<[u8]>::trim_ascii);
        let is_done = field == Some(b"[DONE]");
        let mut flow = on_event(&Value::Null);
        if is_done || line.trim_ascii().is_empty() {
            if data.starts_with(b"{") {
                flow = read_values(data.as_slice(), &mut on_event)?;
            }
            data.clear();
        } else {
            data.extend(field.unwrap_or_default());
        }
        if is_done || flow.is_break() {
            return Ok(true);
        }
    }
    Ok(false)
}

fn read_values(
    json: impl io::Read,
    on_event: &mut impl FnMut(&Value) -> ControlFlow<()>,
) -> serde_json::Result<ControlFlow<()>> {
    for value in Deserializer::from_reader(json).into_iter::<Value>() {
        let value = value?;
        // Gemini's stream is a list when a gateway drops `alt=sse`.
        let events = value.as_array().map_or(std::slice::from_ref(&value), Vec::as_slice);
        if events.iter().try_for_each(&mut *on_event).is_break() {
            return Ok(ControlFlow::Break(()));
        }
    }
    Ok(ControlFlow::Continue(()))
}

#[cfg(test)]
mod tests {
    use std::io::BufReader;

    use proptest::prelude::*;
    use serde_json::json;

    use super::*;

    fn read(body: &[u8], buffer: usize) -> serde_json::Result<(Vec<Value>, bool)> {
        let mut events = Vec::new();
        let ended = read_events(BufReader::with_capacity(buffer, body), |event| {
            events.extend(event.as_object().map(|_| event.clone()));
            ControlFlow::Continue(())
        })?;
        Ok((events, ended))
    }

    #[test]
    fn every_framing_gives_the_same_events() {
        for (body, ended) in [
            ("data: {\"n\":1}\n\ndata: {\"n\":2}\n\ndata: [DONE]\n\ndata: {\"n\":3}\n\n", true),
            (": busy\r\n\r\nevent: a\r\ndata:{\"n\":1}\r\n\r\ndata: {\"n\":2}", false),
            ("data: {\"n\":1}\ndata: {\"n\":2}\ndata: [DONE]\n", true),
            ("data: alive\n\nid: 1\ndata: {\ndata: \"n\":1}\n\ndata: {\"n\":2}\n\n", false),
            ("\n \n{\"n\":1}\n{\"n\":2}\n", true),
            ("[{\"n\":1},\n{\"n\":2}]", true),
        ] {
            let events = vec![json!({"n": 1}), json!({"n": 2})];
            assert_eq!(read(body.as_bytes(), 3).unwrap(), (events, ended), "{body}");
        }
        assert!(read(b"<html>Sign in</html>", 8).unwrap_err().is_syntax());
    }

    proptest! {
        #![proptest_config(crate::seeded(128))]

        #[test]
        fn a_stream_cut_anywhere_never_passes_for_whole(
            texts in proptest::collection::vec("(data: |\\[DONE\\]|\n|é|\"|[a-z ]){0,8}", 1..5),
            buffer in 1..40usize,
            cut in any::<proptest::sample::Index>(),
        ) {
            let events: Vec<Value> = texts.iter().map(|text| json!({"text": text})).collect();
            let lines: Vec<String> = events.iter().map(|event| format!("data: {event}")).collect();
            let body = format!("{}\n\ndata: [DONE]", lines.join("\n\n")).into_bytes();
            prop_assert_eq!(read(&body, buffer).unwrap(), (events, true));
            let part = read(&body[..cut.index(body.len())], buffer);
            prop_assert!(!part.is_ok_and(|(_, ended)| ended));
        }
    }
}
