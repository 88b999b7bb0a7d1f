//! A static file server on the loopback address.

use std::fs::File;
use std::path::{Component, Path};

use anyhow::{Result, anyhow};
use tiny_http::{Header, Request, Response};

pub struct Server {
    http: tiny_http::Server,
    prefix: &'static str,
}

impl Server {
    /// Port 0 takes any free one. The site appears under `prefix`, which starts and ends with a slash.
    pub fn bind(port: u16, prefix: &'static str) -> Result<Self> {
        Ok(Self { http: tiny_http::Server::http(("127.0.0.1", port)).map_err(|error| anyhow!(error))?, prefix })
    }

    pub fn address(&self) -> String {
        format!("http://{}{}", self.http.server_addr(), self.prefix)
    }

    /// Serves until the process ends.
    pub fn serve(&self, folder: &Path) {
        for request in self.http.incoming_requests() {
            // A browser that has gone away needs no answer.
            let _ = self.answer(request, folder);
        }
    }

    fn answer(&self, request: Request, folder: &Path) -> std::io::Result<()> {
        let name = request.url().split('?').next().and_then(|path| path.strip_prefix(self.prefix));
        let name = name.map(|name| Path::new(if name.is_empty() { "index.html" } else { name }));
        let path = name
            .filter(|name| name.components().all(|part| matches!(part, Component::Normal(_))))
            .map(|name| folder.join(name));
        let Some(path) = path.filter(|path| path.is_file()) else { return request.respond(Response::empty(404)) };
        let mut response = Response::from_file(File::open(&path)?);
        for header in [
            ("Content-Type", mime_guess::from_path(&path).first_raw().unwrap_or("text/plain")),
            ("Cache-Control", "no-cache"),
        ] {
            response.add_header(Header::from_bytes(header.0, header.1).expect("the header is ASCII"));
        }
        request.respond(response)
    }
}
