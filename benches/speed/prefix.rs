//! What a perfect prefix cache would save.

/// The bytes of each prompt beyond the longest prefix that it shares with an earlier one.
///
/// The total is the size of the prompts' trie, whatever their order, so sorting them leaves only
/// neighbours to compare.
pub fn fresh_bytes(prompts: &[String]) -> usize {
    let mut sorted: Vec<&str> = prompts.iter().map(String::as_str).collect();
    sorted.sort_unstable();
    let shared =
        |pair: &[&str]| pair[0].bytes().zip(pair[1].bytes()).take_while(|(a, b)| a == b).count();
    sorted.iter().map(|prompt| prompt.len()).sum::<usize>()
        - sorted.windows(2).map(shared).sum::<usize>()
}
