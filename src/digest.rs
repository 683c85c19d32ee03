//! Content hashes for cache keys, finding ids and fences.

/// 128 bits as hex. Each part's length is hashed too, so parts cannot run into each other.
pub fn digest<P: AsRef<[u8]>>(parts: impl IntoIterator<Item = P>) -> String {
    // The parts are mostly single lines, and blake3 is several times faster on a long input.
    const BATCH_BYTES: usize = 16 << 10;
    let (mut hasher, mut batch) = (blake3::Hasher::new(), Vec::new());
    for part in parts {
        let bytes = part.as_ref();
        batch.extend((bytes.len() as u64).to_le_bytes());
        batch.extend(bytes);
        if batch.len() >= BATCH_BYTES {
            hasher.update(&batch);
            batch.clear();
        }
    }
    hasher.update(&batch).finalize().to_hex()[..32].to_owned()
}

#[cfg(test)]
mod tests {
    use super::digest;

    /// Finding ids and the ledger's entries hold digests.
    #[test]
    fn it_is_blake3_of_each_length_and_part() {
        let stream = [&3_u64.to_le_bytes()[..], b"abc"].concat().repeat(5_000);
        assert_eq!(digest(["abc"; 5_000]), blake3::hash(&stream).to_hex()[..32]);
    }

    #[test]
    fn part_boundaries_count() {
        assert_ne!(digest(["ab", "c"]), digest(["a", "bc"]));
        assert_eq!(digest(["ab", "c"]), digest(["ab", "c"]));
    }
}
