//! A static file server on the loopback address.

use std::net::TcpListener;
use std::path::Path;

use anyhow::Result;
use axum::Router;
use axum::http::{HeaderValue, header};
use tower_http::services::ServeDir;
use tower_http::set_header::SetResponseHeaderLayer;

pub struct Server {
    listener: TcpListener,
    prefix: &'static str,
}

impl Server {
    /// Port 0 takes any free one. The site appears under `prefix`, which starts and ends with a slash.
    pub fn bind(port: u16, prefix: &'static str) -> Result<Self> {
        Ok(Self { listener: TcpListener::bind(("127.0.0.1", port))?, prefix })
    }

    pub fn address(&self) -> Result<String> {
        Ok(format!("http://{}{}", self.listener.local_addr()?, self.prefix))
    }

    /// Serves until the process ends.
    #[tokio::main(flavor = "current_thread")]
    pub async fn serve(self, folder: &Path) -> Result<()> {
        let files = ServeDir::new(folder);
        let site = if self.prefix == "/" {
            Router::new().fallback_service(files)
        } else {
            Router::new().nest_service(self.prefix, files)
        };
        let uncached = SetResponseHeaderLayer::overriding(header::CACHE_CONTROL, HeaderValue::from_static("no-store"));
        self.listener.set_nonblocking(true)?;
        Ok(axum::serve(tokio::net::TcpListener::from_std(self.listener)?, site.layer(uncached)).await?)
    }
}
