//! Turns bytes into text.

use encoding_rs::Encoding;

/// Git looks this far for a NUL byte before it calls a file text.
const BINARY_PROBE_BYTES: usize = 8000;

/// Decodes any encoding and drops a byte-order mark. Binary data is `None`, unless `is_text`.
pub fn decode(bytes: Vec<u8>, is_text: bool) -> Option<String> {
    if let Some((encoding, _)) = Encoding::for_bom(&bytes) {
        let text = encoding.decode_with_bom_removal(&bytes).0;
        return (is_text || !text.contains('\0')).then(|| text.into_owned());
    }
    if !is_text && memchr::memchr(0, &bytes[..bytes.len().min(BINARY_PROBE_BYTES)]).is_some() {
        return None;
    }
    Some(String::from_utf8(bytes).unwrap_or_else(|error| {
        let mut detector = chardetng::EncodingDetector::new(chardetng::Iso2022JpDetection::Deny);
        detector.feed(error.as_bytes(), true);
        let encoding = detector.guess(None, chardetng::Utf8Detection::Deny);
        encoding.decode_without_bom_handling(error.as_bytes()).0.into_owned()
    }))
}

/// For files that people type. Not for code under review, where git ends a line at `\n` only.
pub fn with_plain_newlines(text: &str) -> String {
    text.replace("\r\n", "\n").replace('\r', "\n")
}

#[cfg(test)]
mod tests {
    use super::decode;

    #[test]
    fn reads_marked_and_legacy_encodings() {
        let wide = [0xff, 0xfe, b'a', 0, b'\n', 0];
        assert_eq!(decode(wide.to_vec(), false).unwrap(), "a\n");
        assert_eq!(decode(b"\xef\xbb\xbfa".to_vec(), false).unwrap(), "a");
        assert_eq!(decode(b"# un caf\xe9 noir\n".to_vec(), false).unwrap(), "# un café noir\n");
        let japanese = "// これは日本語のコメントです\n";
        let bytes = encoding_rs::SHIFT_JIS.encode(japanese).0.into_owned();
        assert_eq!(decode(bytes, false).unwrap(), japanese);
    }

    #[test]
    fn a_nul_byte_means_binary_except_in_known_text() {
        assert_eq!(decode(b"a\0b".to_vec(), false), None);
        assert_eq!(decode(b"a\0b".to_vec(), true).unwrap(), "a\0b");
    }
}
