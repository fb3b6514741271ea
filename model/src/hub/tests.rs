//! Downloads from a stand-in for the hub on this machine.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use tempfile::TempDir;

use super::{Repository, Settings};

const SHA256_OF_ABC: &str = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";

struct Server {
    address: String,
    /// The head of each request.
    requests: Arc<Mutex<Vec<String>>>,
}

/// `answer` maps a request's path to the status and headers of its answer, and its body.
fn serve(answer: impl Fn(&str) -> (String, &'static str) + Send + 'static) -> Server {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let server = Server { address: format!("http://{}", listener.local_addr().unwrap()), requests: Arc::default() };
    let requests = server.requests.clone();
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let lines = BufReader::new(&stream).lines().map(Result::unwrap).take_while(|line| !line.is_empty());
            let request = lines.collect::<Vec<_>>().join("\n");
            let (head, body) = answer(request.split(' ').nth(1).unwrap());
            let body = if request.starts_with("HEAD") { "" } else { body };
            requests.lock().unwrap().push(request);
            write!(stream, "HTTP/1.1 {}\r\nconnection: close\r\n\r\n{body}", head.replace('\n', "\r\n")).unwrap();
        }
    });
    server
}

fn found(etag: &str, body: &'static str) -> (String, &'static str) {
    (format!("200 OK\nx-repo-commit: c1\netag: \"{etag}\"\ncontent-length: 3"), body)
}

fn status(status: &str) -> (String, &'static str) {
    (format!("{status}\ncontent-length: 0"), "")
}

fn settings(variables: &[(&str, &str)]) -> Settings {
    Settings::read(|name| variables.iter().find(|(key, _)| *key == name).map(|(_, value)| value.to_string()))
}

fn open(home: &TempDir, server: &Server, more: &[(&str, &str)]) -> Repository {
    let variables = [("HF_HOME", home.path().to_str().unwrap()), ("HF_ENDPOINT", &server.address)];
    Repository::new("owner/name", settings(&[more, &variables].concat()), Box::new(|_| {}))
}

fn model_folder(home: &TempDir) -> PathBuf {
    home.path().join("hub/models--owner--name")
}

#[test]
fn files_lie_where_other_clients_look_and_come_from_one_commit() {
    let server = serve(|path| match path {
        "/owner/name/resolve/main/a" => status("307 Moved\nlocation: /renamed/a"),
        "/renamed/a" => found("e1", "one"),
        "/owner/name/resolve/c1/deep/b" => found("e2", "two"),
        _ => status("404 Not Found"),
    });
    let home = TempDir::new().unwrap();
    let mut repository = open(&home, &server, &[]);
    assert_eq!(repository.fetch("a").unwrap(), Some(model_folder(&home).join("snapshots/c1/a")));
    repository.fetch("deep/b").unwrap();
    assert_eq!(repository.fetch("absent").unwrap(), None);
    for (file, content) in [("refs/main", "c1"), ("blobs/e1", "one"), ("snapshots/c1/deep/b", "two")] {
        assert_eq!(fs::read_to_string(model_folder(&home).join(file)).unwrap(), content);
    }

    server.requests.lock().unwrap().clear();
    let mut repository = open(&home, &server, &[]);
    assert!(repository.fetch("a").unwrap().is_some() && repository.fetch("deep/b").unwrap().is_some());
    assert!(server.requests.lock().unwrap().iter().all(|request| request.starts_with("HEAD")));
}

#[test]
fn offline_or_with_the_hub_down_the_cache_serves() {
    let (home, working) = (TempDir::new().unwrap(), serve(|_| found("e1", "one")));
    let path = open(&home, &working, &[]).fetch("a").unwrap();
    working.requests.lock().unwrap().clear();
    let offline = open(&home, &working, &[("HF_HUB_OFFLINE", "true")]);
    let down = open(&home, &serve(|_| status("503 Service Unavailable")), &[]);
    for (mut repository, reason) in [(offline, "HF_HUB_OFFLINE"), (down, "503")] {
        assert_eq!(repository.fetch("a").unwrap(), path);
        assert_eq!(repository.fetch("b").unwrap(), None);
        assert!(repository.why_offline().unwrap().contains(reason));
    }
    assert!(working.requests.lock().unwrap().is_empty());
}

#[test]
fn a_failure_midway_is_not_taken_for_an_absent_file() {
    let server = serve(|path| if path.ends_with("/a") { found("e1", "one") } else { status("500 Oops") });
    let home = TempDir::new().unwrap();
    let mut repository = open(&home, &server, &[]);
    repository.fetch("a").unwrap();
    assert!(repository.fetch("b").unwrap_err().to_string().contains("500"));
}

#[test]
fn a_damaged_file_is_not_kept() {
    for (etag, body) in [("e1", "ab"), (SHA256_OF_ABC, "abd")] {
        let home = TempDir::new().unwrap();
        open(&home, &serve(move |_| found(etag, body)), &[]).fetch("a").unwrap_err();
        assert_eq!(fs::read_dir(model_folder(&home).join("blobs")).unwrap().count(), 0);
        let path = open(&home, &serve(move |_| found(etag, "abc")), &[]).fetch("a").unwrap();
        assert_eq!(fs::read(path.unwrap()).unwrap(), b"abc");
    }
}

#[test]
fn only_the_hub_sees_the_token() {
    let storage = serve(|_| ("200 OK\ncontent-length: 3".into(), "abc"));
    let target = storage.address.replace("127.0.0.1", "localhost");
    let moved =
        format!("302 Found\nlocation: {target}\nx-repo-commit: c1\nx-linked-etag: {SHA256_OF_ABC}\nx-linked-size: 3");
    let (home, hub) = (TempDir::new().unwrap(), serve(move |_| status(&moved)));
    let path = open(&home, &hub, &[("HF_TOKEN", "secret\n")]).fetch("a").unwrap();
    assert_eq!(fs::read(path.unwrap()).unwrap(), b"abc");
    assert!(hub.requests.lock().unwrap().iter().all(|request| request.contains("Bearer secret")));
    assert!(!storage.requests.lock().unwrap()[0].contains("secret"));
}

#[test]
fn no_name_leads_out_of_the_cache() {
    let home = TempDir::new().unwrap();
    let mut repository = open(&home, &serve(|_| found("../e1", "one")), &[]);
    assert!(repository.fetch("../a").unwrap_err().to_string().contains("plain name"));
    assert!(repository.fetch("a").unwrap_err().to_string().contains("does not answer as Hugging Face"));
}

#[test]
fn the_most_particular_variable_wins() {
    let home = TempDir::new().unwrap();
    fs::write(home.path().join("token"), "stored\n").unwrap();
    let home = ("HF_HOME", home.path().to_str().unwrap());
    assert_eq!(settings(&[home]).token.unwrap(), "stored");
    assert_eq!(settings(&[home, ("HF_TOKEN", "given")]).token.unwrap(), "given");
    assert_eq!(settings(&[home, ("HF_HUB_CACHE", "cache")]).cache, Path::new("cache"));
    assert_eq!(settings(&[("XDG_CACHE_HOME", "caches")]).cache, Path::new("caches/huggingface/hub"));
    assert!(!settings(&[home, ("HF_HUB_OFFLINE", "0")]).is_offline);
}
