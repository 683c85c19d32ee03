//! Turns bytes into text.

use std::borrow::Cow;

use encoding_rs::{Encoding, UTF_8};

/// Git looks this far for a NUL byte before it calls a file text.
const BINARY_PROBE_BYTES: usize = 8000;

/// Decodes as the byte-order mark says, else as UTF-8. Binary data is `None`, unless `is_text`.
pub fn decode(bytes: Vec<u8>, is_text: bool) -> Option<String> {
    decode_as(&bytes, UTF_8, is_text).map(|(text, ..)| text.into_owned())
}

/// Decodes as the byte-order mark says, else as `encoding`. With the text come the encoding that
/// was used, and whether any bytes did not fit it.
pub fn decode_as<'a>(
    bytes: &'a [u8],
    encoding: &'static Encoding,
    is_text: bool,
) -> Option<(Cow<'a, str>, &'static Encoding, bool)> {
    // UTF-16 text is full of NUL bytes.
    let encoding = Encoding::for_bom(bytes).map_or(encoding, |(marked, _)| marked);
    let start = &bytes[..bytes.len().min(BINARY_PROBE_BYTES)];
    if !is_text && encoding.is_ascii_compatible() && start.contains(&0) {
        return None;
    }
    Some(encoding.decode(bytes))
}

/// For files that people type. Not for code under review, where git ends a line at `\n` only.
pub fn with_plain_newlines(text: &str) -> String {
    text.replace("\r\n", "\n").replace('\r', "\n")
}

#[cfg(test)]
mod tests {
    use super::decode;

    #[test]
    fn follows_a_byte_order_mark() {
        let wide = [0xff, 0xfe, b'a', 0, b'\n', 0];
        assert_eq!(decode(wide.to_vec(), false).unwrap(), "a\n");
        assert_eq!(decode(b"\xef\xbb\xbfa".to_vec(), false).unwrap(), "a");
    }

    #[test]
    fn a_nul_byte_means_binary_except_in_known_text() {
        assert_eq!(decode(b"a\0b".to_vec(), false), None);
        assert_eq!(decode(b"a\0b".to_vec(), true).unwrap(), "a\0b");
    }
}
