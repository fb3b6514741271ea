//! Downloads from Hugging Face. All of a model's files come from one commit: the one that the first answer names.

mod cache;
mod settings;
#[cfg(test)]
mod tests;

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::PathBuf;
use std::sync::Arc;

use ring::digest::{Context, SHA256};
use ureq::config::RedirectAuthHeaders;
use ureq::http::Response;
use ureq::tls::{RootCerts, TlsConfig};
use ureq::typestate::WithoutBody;
use ureq::{Agent, Body, RequestBuilder};

use self::cache::Cache;
pub(crate) use self::cache::is_plain_name;
pub(crate) use self::settings::Settings;
use crate::error::Cause;

const MAX_REDIRECTS: usize = 10;

/// How far the download of one file has come.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Download<'a> {
    /// The file's name.
    pub file: &'a str,
    /// The bytes received so far.
    pub received: u64,
    /// The file's size in bytes.
    pub size: u64,
}

pub(crate) type Observer = Box<dyn Fn(Download<'_>) + Send + Sync>;

pub(crate) struct Repository {
    id: String,
    settings: Settings,
    cache: Cache,
    agent: Agent,
    observer: Observer,
    source: Source,
}

enum Source {
    /// The hub has not been asked yet.
    Main,
    Commit(String),
    /// Only the cache is read, for this reason.
    Offline(String),
}

impl Repository {
    pub fn new(id: &str, settings: Settings, observer: Observer) -> Self {
        #[allow(deprecated, reason = "ring lacks post-quantum key exchange, but its successor takes minutes to build")]
        let provider = Arc::new(rustls::crypto::ring::default_provider());
        let tls =
            TlsConfig::builder().root_certs(RootCerts::PlatformVerifier).unversioned_rustls_crypto_provider(provider);
        let config = Agent::config_builder()
            .tls_config(tls.build())
            .user_agent(concat!("maskwright/", env!("CARGO_PKG_VERSION")))
            .http_status_as_error(false)
            // Large files lie on another host, which must not see the token.
            .redirect_auth_headers(RedirectAuthHeaders::SameHost)
            .timeout_connect(Some(settings.timeout))
            .timeout_per_read(Some(settings.timeout));
        let source = if settings.is_offline { Source::Offline("HF_HUB_OFFLINE is set".into()) } else { Source::Main };
        let cache = Cache::new(&settings.cache, id);
        Self { id: id.into(), settings, cache, agent: config.build().into(), observer, source }
    }

    pub fn why_offline(&self) -> Option<&str> {
        if let Source::Offline(reason) = &self.source { Some(reason) } else { None }
    }

    /// The path of `file` in the cache, after any download. `None` if the model has none or, offline, the cache.
    pub fn fetch(&mut self, file: &str) -> Result<Option<PathBuf>, Cause> {
        // The names of shards are the publisher's to choose, and become paths and addresses.
        if !file.split('/').all(is_plain_name) {
            return Err("that is not the plain name of a file".into());
        }
        let revision = match &self.source {
            Source::Offline(_) => return Ok(self.cache.main_commit().and_then(|main| self.cache.find(&main, file))),
            Source::Commit(commit) if let Some(path) = self.cache.find(commit, file) => return Ok(Some(path)),
            Source::Commit(commit) => commit,
            Source::Main => "main",
        };
        let url = format!("{}/{}/resolve/{revision}/{file}", self.settings.endpoint, self.id);
        let answer = match self.ask(&url) {
            // Later failures are errors: an optional file would seem absent, and the model be read without it.
            Err(error) if matches!(self.source, Source::Main) => {
                self.source = Source::Offline(error.to_string());
                return self.fetch(file);
            }
            answer => answer?,
        };
        if answer.status() == 404 {
            return Ok(None);
        }

        let name = |value: Option<&str>| {
            let value = value.map(|value| value.trim_start_matches("W/").trim_matches('"'));
            let value = value.filter(|value| is_plain_name(value)).map(str::to_owned);
            value.ok_or_else(|| format!("{} does not answer as Hugging Face does", self.settings.endpoint))
        };
        let commit = name(header(&answer, "x-repo-commit"))?;
        let etag = name(header(&answer, "x-linked-etag").or(header(&answer, "etag")))?;
        let path = match self.cache.find(&commit, file) {
            Some(path) => path,
            None => self.cache.add(&commit, file, &etag, |blob| self.download(&url, file, &answer, &etag, blob))?,
        };
        if matches!(self.source, Source::Main) {
            self.cache.set_main_commit(&commit)?;
            self.source = Source::Commit(commit);
        }
        Ok(Some(path))
    }

    /// The headers that describe a file. They come with the last answer of the hub itself, so only redirects within it
    /// are followed.
    fn ask(&self, url: &str) -> Result<Response<Body>, Cause> {
        let endpoint = &self.settings.endpoint;
        let origin = endpoint.match_indices('/').nth(2).map_or(&**endpoint, |(path, _)| &endpoint[..path]);
        let mut url = url.to_owned();
        for _ in 0..MAX_REDIRECTS {
            let request = self.authorized(self.agent.head(&url)).config().max_redirects(0).build();
            let answer = request.call().map_err(|error| format!("{endpoint} cannot be reached: {error}"))?;
            let status = answer.status();
            match header(&answer, "location").map(|target| target.strip_prefix(origin).unwrap_or(target)) {
                Some(path) if status.is_redirection() && path.starts_with('/') && !path.starts_with("//") => {
                    url = format!("{origin}{path}");
                }
                _ if status == 401 || status == 403 => {
                    let hint = "check the model's name, and set HF_TOKEN if it is private or gated";
                    return Err(format!("{endpoint} answers {status}: {hint}").into());
                }
                _ if status.as_u16() >= 400 && status != 404 => {
                    return Err(format!("{endpoint} answers {status}").into());
                }
                _ => return Ok(answer),
            }
        }
        Err(format!("{endpoint} redirects without end").into())
    }

    /// Fails unless the content is as long as `described` says. A large file's `etag` is its SHA-256, which must hold too.
    fn download(
        &self,
        url: &str,
        file: &str,
        described: &Response<Body>,
        etag: &str,
        blob: &mut File,
    ) -> io::Result<()> {
        let answer = self.authorized(self.agent.get(url)).call().map_err(ureq::Error::into_io)?;
        if answer.status() != 200 {
            return Err(io::Error::other(format!("the server answers {}", answer.status())));
        }
        let own_length = header(described, "content-length").filter(|_| described.status().is_success());
        let size = header(described, "x-linked-size").or(own_length).and_then(|size| size.parse().ok());
        let size = size.or(answer.body().content_length());

        let mut content = answer.into_body().into_reader().take(size.map_or(u64::MAX, |size| size.saturating_add(1)));
        let (mut buffer, mut hash, mut received) = (vec![0; 1 << 16], Context::new(&SHA256), 0);
        while let length @ 1.. = content.read(&mut buffer)? {
            blob.write_all(&buffer[..length])?;
            hash.update(&buffer[..length]);
            received += length as u64;
            (self.observer)(Download { file, received, size: size.unwrap_or(received) });
        }
        let hash: String = hash.finish().as_ref().iter().map(|byte| format!("{byte:02x}")).collect();
        if size.is_some_and(|size| size != received) || (etag.len() == hash.len() && etag != hash) {
            return Err(io::Error::other("the file arrived damaged"));
        }
        Ok(())
    }

    fn authorized(&self, request: RequestBuilder<WithoutBody>) -> RequestBuilder<WithoutBody> {
        match &self.settings.token {
            Some(token) => request.header("authorization", format!("Bearer {token}")),
            None => request,
        }
    }
}

fn header<'a>(answer: &'a Response<Body>, name: &str) -> Option<&'a str> {
    answer.headers().get(name)?.to_str().ok()
}
