//! What a name says about the value that it is given.

use crate::privacy::secrets::words::{is_among, words};
use crate::word_set::WordSet;

/// Every name that means anything here holds one of these, so only their lines are read.
pub const STEMS: [&str; 26] = [
    "pass",
    "pw",
    "secret",
    "psk",
    "key",
    "token",
    "auth",
    "cred",
    "salt",
    "pepper",
    "identified",
    "login",
    "logon",
    "sign",
    "connect",
    "crypt",
    "hmac",
    "jwt",
    "pdo",
    "bearer",
    "securestring",
    "root",
    "admin",
    "ftp",
    "wifi",
    "superuser",
];

static PASSWORD_ENDINGS: WordSet = WordSet::new(
    "password passwd passphrase passcode secret apikey secretkey \
    accesskey authkey privatekey masterkey storepass keypass requirepass dbpass adminpass userpass \
    rootpass masterauth rootpw bindpw dbpwd hashpw checkpw",
);
static PASSWORD_WORDS: WordSet = WordSet::new("pass pw pwd psk");
static TOKEN_WORDS: WordSet = WordSet::new(
    "token authtoken accesstoken apitoken auth authorization bearer \
    credential credentials creds identified",
);
/// What makes a `key` more than the key of a map.
static KINDS_OF_KEY: WordSet = WordSet::new(
    "access account admin aes api app application auth client consumer \
    crypto encrypt encryption hmac jwt licence license master private secret service shared \
    signing subscription",
);
/// What makes a `pass` no password.
static KINDS_OF_PASS: WordSet = WordSet::new(
    "all first second third last next one two single multi per render \
    compiler lint low high by must should will to test tests",
);
/// Words that leave a name's meaning as it is when they follow it, as in `secret_key_base`.
static SUFFIXES: WordSet = WordSet::new(
    "b base bytes confirm confirmation default dev eq equals hex live local \
    plain prod production raw staging str string text val value",
);
/// Words of a name that is about a password and does not hold one, as in `get_secret("billing")`.
static ABOUT: WordSet = WordSet::new(
    "allow ask change empty enter err error existing fetch find forgot generate \
    get has hide incorrect invalid is label load lookup missing msg need needs no prompt pull read \
    require required requires reset show toggle use wrong",
);
/// The last words of functions that take a password after a user's name or a message.
static SIGN_IN_CALLS: WordSet = WordSet::new(
    "auth authenticate authentication connect connection credential \
    credentials decrypt encrypt hmac login logon pdo sign superuser ftp",
);

/// How surely a name holds a secret.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum NameRank {
    /// `key`, `salt`, `token_list`: mostly something else.
    Key,
    /// `token`, `auth`, `password_hint`: often something else.
    Token,
    /// `password`, `client_secret`, `apiKey`.
    Password,
}

pub fn rank(name: &str) -> Option<NameRank> {
    // The words of SQL and PowerShell. In small letters the first is mostly English.
    if name == "IDENTIFIED" || name.ends_with("SecureString") {
        return Some(NameRank::Password);
    }
    let mut words: Vec<&str> = words(name).collect();
    while words.len() > 1 && words.pop_if(|word| SUFFIXES.contains_any_case(word)).is_some() {}
    let is_password = |at: usize| {
        let follows = |kinds: &WordSet| at > 0 && kinds.contains_any_case(words[at - 1]);
        match words[at].to_ascii_lowercase().as_str() {
            "key" => follows(&KINDS_OF_KEY),
            "pass" => !follows(&KINDS_OF_PASS),
            word => {
                PASSWORD_WORDS.contains(word)
                    || PASSWORD_ENDINGS.iter().any(|ending| word.ends_with(ending))
            }
        }
    };
    let last = words.len().checked_sub(1)?;
    if is_password(last) {
        let own_name = name.rsplit(['.', ':']).next().unwrap_or(name);
        let is_about = self::words(own_name).any(|word| ABOUT.contains_any_case(word));
        Some(if is_about { NameRank::Token } else { NameRank::Password })
    } else if TOKEN_WORDS.contains_any_case(words[last])
        || is_among(&["passwords", "secrets"], words[last])
        || (0..last).any(is_password)
    {
        Some(NameRank::Token)
    } else if is_among(&["key", "keys", "salt", "pepper", "tokens"], words[last])
        || words.iter().any(|word| word.eq_ignore_ascii_case("token"))
    {
        Some(NameRank::Key)
    } else {
        None
    }
}

/// Whether the name's last word is what it holds: `api_token`, but not `password_hash`.
pub fn names_a_credential(name: &str) -> bool {
    let is_public = words(name).any(|word| is_among(&["public", "publishable"], word));
    let ends_in_token =
        words(name).last().is_some_and(|word| is_among(&["token", "authtoken"], word));
    !is_public && (ends_in_token || rank(name) == Some(NameRank::Password))
}

pub fn is_sign_in_call(name: &str) -> bool {
    words(name).last().is_some_and(|word| SIGN_IN_CALLS.contains_any_case(word))
        || ["jwt.", "WiFi."].iter().any(|it| name.starts_with(it))
}

/// An account whose password often follows it, as in `("root", "…")`.
pub fn is_account(literal: &str) -> bool {
    is_among(&["admin", "root"], literal)
}

/// A function whose first argument is a name and whose second is its value or default.
pub fn is_accessor(name: &str) -> bool {
    static ACCESSORS: WordSet = WordSet::new(
        "add append config default define env environ fetch get getenv header \
        insert option property put putenv set setdefault setenv setting string var",
    );
    words(name).any(|word| ACCESSORS.contains_any_case(word))
}

/// A type or a conversion, through which a literal is still given to the name before it.
pub fn is_wrapper(name: &str) -> bool {
    static WRAPPERS: WordSet = WordSet::new(
        "aws btoa buffer by byte bytes char convert cow encode encoder from is lazy md \
        new nvarchar of optional secret secure sha some std str string to varchar",
    );
    name != "from" && words(name).all(|word| WRAPPERS.contains_any_case(word))
}

/// `or`, `unwrap_or_else`, `default`: what follows stands in for a missing value.
pub fn is_fallback(name: &str) -> bool {
    ends_with_one_of(&["or", "default", "fallback"], name)
        || name != "else" && ends_with_one_of(&["else"], name)
}

/// The field of a record that holds its value, as in `{name: "password", value: "…"}`.
pub fn is_value_field(name: &str) -> bool {
    ends_with_one_of(&["value", "val", "default", "fallback"], name)
}

/// The field of a record that holds its name.
pub fn is_name_field(name: &str) -> bool {
    ends_with_one_of(&["name", "key", "variable"], name)
}

fn ends_with_one_of(list: &[&str], name: &str) -> bool {
    words(name).last().is_some_and(|word| is_among(list, word))
}
