//! Turns bytes into text.

use encoding_rs::UTF_8;

/// Git looks this far for a NUL byte before it calls a file text.
const BINARY_PROBE_BYTES: usize = 8000;

/// Decodes as the byte-order mark says, else as UTF-8. Binary data is `None`, unless `is_text`.
pub fn decode(bytes: Vec<u8>, is_text: bool) -> Option<String> {
    let text = UTF_8.decode(&bytes).0;
    let start = &text.as_bytes()[..text.len().min(BINARY_PROBE_BYTES)];
    (is_text || memchr::memchr(0, start).is_none()).then(|| text.into_owned())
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
