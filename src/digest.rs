//! Content hashes for cache keys, finding ids and fences.

/// 128 bits as hex. Each part's length is hashed too, so parts cannot run into each other.
pub fn digest<P: AsRef<[u8]>>(parts: impl IntoIterator<Item = P>) -> String {
    // The parts are mostly single lines, and blake3 is several times faster on a long input.
    let mut input = Vec::new();
    for part in parts {
        let bytes = part.as_ref();
        input.extend((bytes.len() as u64).to_le_bytes());
        input.extend(bytes);
    }
    blake3::hash(&input).to_hex()[..32].to_owned()
}

#[cfg(test)]
mod tests {
    use super::digest;

    #[test]
    fn part_boundaries_count() {
        assert_ne!(digest(["ab", "c"]), digest(["a", "bc"]));
        assert_eq!(digest(["ab", "c"]), digest(["ab", "c"]));
    }
}
