//! Firebase's client keys have the shape of any Google API key, and are published with every app.

use crate::change::file_name;
use crate::privacy::secrets::Secret;

/// The starts of the names of files that Firebase's tools write.
const CLIENT_FILES: [&str; 3] = ["google-services", "googleservice-info", "firebase_options"];
/// What stands near `apiKey` in a client's settings, in small letters and without `_`.
const NEIGHBOURS: [&str; 9] = [
    "authdomain",
    "firebaseapp",
    "firebaseconfig",
    "firebaseio",
    "firebaseoptions",
    "initializeapp",
    "measurementid",
    "messagingsenderid",
    "storagebucket",
];
/// A few lines either way.
const NEAR_BYTES: usize = 300;

pub fn is_client_key(secret: &Secret, text: &str, path: &str) -> bool {
    if !text[secret.start..].starts_with("AIza") {
        return false;
    }
    let start = text.floor_char_boundary(secret.start.saturating_sub(NEAR_BYTES));
    let near = &text[start..text.floor_char_boundary(secret.start + NEAR_BYTES)];
    let plain = |text: &str| text.to_ascii_lowercase().replace('_', "");
    let mut words_before =
        text[start..secret.start].rsplit(|c: char| !c.is_alphanumeric() && c != '_');
    let name = plain(words_before.find(|word| !word.is_empty()).unwrap_or_default());
    let (file, near) = (file_name(path).to_ascii_lowercase(), plain(near));
    CLIENT_FILES.iter().any(|known| file.starts_with(known))
        || name.contains("firebase") && name.ends_with("apikey")
        || matches!(name.as_str(), "apikey" | "setapikey")
            && NEIGHBOURS.iter().any(|it| near.contains(it))
}
