//! Reads a model's answer. Wrapping is taken off, but nothing is repaired: a repair can make
//! half an answer look whole.

use serde::de::DeserializeOwned;

const FENCE: &str = "```";

/// The error is a complaint for the model to read.
pub fn read<T: DeserializeOwned>(text: &str) -> Result<T, String> {
    let json = unfenced(without_thinking(text.trim_start_matches('\u{feff}').trim()));
    // Serde would also fill a struct from a list, and `[]` must not pass for "nothing found".
    if !json.starts_with('{') {
        return Err("it was not a JSON object".to_owned());
    }
    serde_json::from_str(json).map_err(|error| error.to_string().chars().take(300).collect())
}

/// What to add to a request when its first answer could not be read.
pub fn complaint(reason: &str) -> String {
    format!(
        "\n\nYour last answer to this request could not be read: {reason}. \
         Answer again with one JSON object that fits the schema, and nothing else."
    )
}

/// Some chat templates open the block themselves, so only its end is looked for.
fn without_thinking(text: &str) -> &str {
    if text.starts_with('{') || text.starts_with(FENCE) {
        return text;
    }
    match ["</think>", "</thinking>"].iter().find_map(|end| text.split_once(end)) {
        Some((_, answer)) => answer.trim(),
        // A draft inside a block that never ends is not the answer.
        None if text.starts_with("<think") => "",
        None => text,
    }
}

/// The inside of the only fenced block. With two blocks there is no telling which is meant.
fn unfenced(text: &str) -> &str {
    if text.starts_with('{') {
        return text;
    }
    let fence_lines = text.lines().filter(|line| line.trim_start().starts_with(FENCE)).count();
    let inside = text.split_once(FENCE).and_then(|(_, rest)| rest.rsplit_once(FENCE));
    match inside {
        Some((inside, _)) if fence_lines <= 2 => {
            inside.trim_start_matches(char::is_alphabetic).trim()
        }
        _ => text,
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::read;

    #[derive(Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
    #[serde(default)]
    struct Note {
        text: String,
    }

    const WRAPPINGS: [(&str, &str); 7] = [
        ("", ""),
        ("\u{feff} ", "\r\n"),
        ("```json\n", "\n```"),
        ("```", "```"),
        ("Here it is:\n```JSON\r\n", "\r\n```\nThat is all."),
        ("<think>maybe {\"text\": \"no\"}</think>\n", ""),
        ("so far so good</think>\n```\n", "\n```"),
    ];

    #[test]
    fn anything_but_one_whole_object_is_unreadable() {
        for text in [
            "",
            "Looks good to me!",
            "[]",
            r#"{"text": 3}"#,
            r#"{"text": "a",}"#,
            r#"{"text": "a"} {"text": "b"}"#,
            r#"An empty answer would be {"text": ""}"#,
            "<think>\n```json\n{\"text\": \"draft\"}\n```",
            "```\n{\"text\": \"a\"}\n```\nor\n```\n{\"text\": \"b\"}\n```",
        ] {
            assert!(read::<Note>(text).is_err(), "{text}");
        }
    }

    proptest! {
        #![proptest_config(crate::seeded(256))]

        #[test]
        fn wrapping_comes_off_and_a_cut_answer_never_reads(
            text in "(```|\n|\\{|\\}|\"|é|[a-z ]){0,20}",
            (before, after) in proptest::sample::select(&WRAPPINGS[..]),
            cut in any::<proptest::sample::Index>(),
        ) {
            let note = Note { text };
            let json = serde_json::to_string(&note).unwrap();
            let part = &json[..json.floor_char_boundary(cut.index(json.len()))];
            prop_assert_eq!(read::<Note>(&[before, &json, after].concat()), Ok(note));
            prop_assert!(read::<Note>(&[before, part, after].concat()).is_err());
        }
    }
}
