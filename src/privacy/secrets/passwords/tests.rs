use super::*;
use crate::privacy::secrets::samples::random;

/// The heading, the file's name and the text of each entry in a table.
fn entries(table: &str) -> Vec<(&str, &str, String)> {
    let mut heading = "";
    let mut entries = Vec::new();
    for line in table.lines().filter(|line| !line.is_empty() && !line.starts_with('#')) {
        match line.split_once(' ') {
            Some((path, text)) => entries.push((heading, path, text.replace('⏎', "\n") + "\n")),
            None => heading = line,
        }
    }
    entries
}

fn values<'a>(path: &str, text: &'a str) -> Vec<&'a str> {
    let found = find(text, Notation::of(path));
    let mut values: Vec<_> = found.iter().map(|secret| &text[secret.spans[0].clone()]).collect();
    values.dedup();
    values
}

#[test]
fn every_form_gives_up_exactly_its_password() {
    let random = [random(1, 24), random(2, 40), format!("{}+/x==", random(3, 30))];
    let mixed = ["hunter2", "Summer2024!", "p@ssW0rd#1", "Tr0ub4dor&3", "s3cr3t_pw", "k$9!x%Q*"];
    let plain = ["letmein", "admin", "123456", "correct-horse-battery", "mysecretpassword"];
    let mut wrong = Vec::new();
    for (heading, path, form) in entries(include_str!("forms.txt")) {
        let mut passwords: Vec<&str> = random.iter().map(String::as_str).collect();
        passwords.extend(mixed.iter().filter(|_| heading != "[random]"));
        passwords.extend(plain.iter().filter(|_| heading == "[any]"));
        for password in passwords {
            let text = form.replacen("@@", password, 1);
            for text in [text.replace('\n', "\r\n"), format!("first line\n{text}last line\n"), text]
            {
                let found = values(path, &text);
                if !found.contains(&password) {
                    wrong.push(format!("{path}: {text:?} gives {found:?}"));
                    break;
                }
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn code_that_only_handles_passwords_is_left_to_be_read() {
    let entries = entries(include_str!("honest.txt"));
    let found = entries.iter().map(|(_, path, text)| (text, values(path, text)));
    let wrong: Vec<_> = found.filter(|(_, values)| !values.is_empty()).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn a_value_is_masked_whole_with_its_spaces_or_its_great_length() {
    let long = random(1, 3000);
    for password in ["correct horse battery staple", "My Dog Has 4 Legs", &long] {
        assert_eq!(values("a.yml", &format!("password: {password} # old\n")), [password]);
        assert_eq!(values("a.py", &format!("password = '{password}'\n")), [password]);
    }
}

#[test]
fn brackets_in_a_password_make_no_call_or_slot_of_it() {
    for password in ["abc(123)x", "x9<k>2Lm", "zx[9]Qp1", "7hQ{a}2kX9!mB4vT8"] {
        assert_eq!(values("a.yml", &format!("password: {password}\n")), [password]);
        assert_eq!(values("a.py", &format!("url = 'redis://:{password}@cache'\n")), [password]);
    }
}

#[test]
fn a_random_user_in_an_address_is_a_token() {
    let token = random(1, 32);
    assert_eq!(values("a.sh", &format!("git clone https://{token}@example.com/a.git")), [token]);
}

#[test]
fn every_variable_but_a_switch_or_a_port_is_masked() {
    assert_eq!(values("prod.env", "PORT=80\nDEBUG=true\nexport DSN = a b\r\nEMPTY=\n"), ["a b"]);
}

#[test]
fn only_a_likely_password_is_sure_enough_to_report() {
    let is_sure =
        |path, text: &str| find(text, Notation::of(path))[0].certainty == Certainty::Password;
    assert!(is_sure("a.py", "DB_PASSWORD = 'hunter2'"));
    assert!(is_sure("a.py", "DB_PASSWORD = 'letmein'"));
    assert!(is_sure("a.py", "url = 'postgres://app:hunter2@db'"));
    assert!(is_sure("a.yml", &format!("token: {}", random(1, 32))));
    assert!(!is_sure("a.yml", "POSTGRES_PASSWORD: postgres"));
    assert!(!is_sure("a.py", "API_KEY = 'example-key123!'"));
    assert!(!is_sure("a.py", &format!("password_hash = '{}'", random(1, 32))));
    assert!(!is_sure("a.py", &format!("cache_key = '{}'", random(1, 32))));
}
