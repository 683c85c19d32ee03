//! A model server behind TLS, on loopback.
//!
//! The fixtures are a certificate for 127.0.0.1, valid for a century, and the authority that
//! signed it. The authority's own key was thrown away.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::{ServerConfig, ServerConnection, StreamOwned};

use crate::support::{Repo, STATS, json, paths};

const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/tls");

/// A repository with one change, and a count of the requests that its model has received.
fn behind_tls() -> (Repo, Arc<AtomicUsize>) {
    let certificate = CertificateDer::from_pem_file(format!("{FIXTURES}/server.pem")).unwrap();
    let key = PrivateKeyDer::from_pem_file(format!("{FIXTURES}/server.key")).unwrap();
    #[expect(deprecated, reason = "it is the provider that the program is built with")]
    let provider = rustls::crypto::ring::default_provider().into();
    let config = ServerConfig::builder_with_provider(provider)
        .with_safe_default_protocol_versions()
        .unwrap()
        .with_no_client_auth();
    let config = Arc::new(config.with_single_cert(vec![certificate], key).unwrap());
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let mut repo = Repo::new();
    repo.set_var("GIT_REVIEW_BASE_URL", &format!("https://{}/v1", listener.local_addr().unwrap()));
    repo.commit(&[("stats.py", STATS)]);
    let received = Arc::new(AtomicUsize::new(0));
    let count = received.clone();
    std::thread::spawn(move || {
        for socket in listener.incoming().flatten() {
            // A client that distrusts the certificate hangs up.
            let _ = answer(socket, config.clone(), &count);
        }
    });
    (repo, received)
}

fn answer(
    socket: TcpStream,
    config: Arc<ServerConfig>,
    count: &AtomicUsize,
) -> std::io::Result<()> {
    let connection = ServerConnection::new(config).unwrap();
    let mut stream = BufReader::new(StreamOwned::new(connection, socket));
    let head =
        stream.by_ref().lines().take_while(|line| !line.as_ref().is_ok_and(String::is_empty));
    let head = head.collect::<Result<Vec<_>, _>>()?;
    let length = head.iter().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
    stream.read_exact(&mut vec![0; length.unwrap_or(0)])?;
    count.fetch_add(1, Ordering::Relaxed);
    let status = if head[0].starts_with("POST") { 200 } else { 404 };
    let message = json!({"content": r#"{"findings": []}"#});
    let body = json!({"choices": [{"message": message, "finish_reason": "stop"}]}).to_string();
    let headers = "content-type: application/json\r\nconnection: close\r\ncontent-length";
    write!(stream.get_mut(), "HTTP/1.1 {status} X\r\n{headers}: {}\r\n\r\n{body}", body.len())?;
    stream.get_mut().flush()
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "only Linux reads SSL_CERT_FILE")]
fn a_server_signed_by_an_authority_of_the_system_is_used() {
    let (mut repo, _) = behind_tls();
    repo.set_var("SSL_CERT_FILE", &format!("{FIXTURES}/authority.pem"));
    assert_eq!(paths(&repo.review(&[], 0), "reviewed"), ["stats.py"]);
}

#[test]
fn a_server_that_is_not_trusted_gets_no_code() {
    let (repo, received) = behind_tls();
    let said = repo.run(&[]).exits(3).both();
    assert!(said.contains("certificate"), "{said}");
    assert_eq!(received.load(Ordering::Relaxed), 0);
}
