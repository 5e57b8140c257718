//! Listens on addresses as Go writes them.

use std::path::PathBuf;

use tokio::net::{TcpListener, UnixListener};
use tonic::transport::server::{Router, TcpIncoming};

use crate::flags::Network;

/// A bound socket for the gRPC server.
pub enum Listener {
    Tcp(TcpListener),
    Unix(UnixListener, PathBuf),
}

impl Listener {
    pub async fn bind(network: Network, address: &str) -> Result<Listener, String> {
        if network != Network::Unix {
            return tcp(network, address).await.map(Listener::Tcp);
        }
        let listener = UnixListener::bind(address).map_err(|error| cannot_listen(address, error))?;
        Ok(Listener::Unix(listener, address.into()))
    }

    pub fn address(&self) -> String {
        match self {
            Listener::Tcp(listener) => {
                listener.local_addr().map(|address| address.to_string()).unwrap_or_default()
            }
            Listener::Unix(_, path) => path.display().to_string(),
        }
    }

    pub async fn serve(
        self,
        router: Router,
        stop: impl Future<Output = ()>,
    ) -> Result<(), tonic::transport::Error> {
        match self {
            Listener::Tcp(listener) => {
                router
                    .serve_with_incoming_shutdown(TcpIncoming::from(listener).with_nodelay(Some(true)), stop)
                    .await
            }
            Listener::Unix(listener, path) => {
                let incoming = futures_util::stream::poll_fn(move |context| {
                    listener.poll_accept(context).map(|accepted| Some(accepted.map(|(stream, _)| stream)))
                });
                let served = router.serve_with_incoming_shutdown(incoming, stop).await;
                let _ = std::fs::remove_file(path);
                served
            }
        }
    }
}

/// Binds a TCP address. One without a host means every interface.
pub async fn tcp(network: Network, address: &str) -> Result<TcpListener, String> {
    let mut failure = String::new();
    for candidate in candidates(network, address) {
        match TcpListener::bind(&candidate).await {
            Ok(listener) => return Ok(listener),
            Err(error) => failure = cannot_listen(address, error),
        }
    }
    Err(failure)
}

/// With no host, every interface: by IPv6, which takes IPv4 too, unless the machine has none.
fn candidates(network: Network, address: &str) -> Vec<String> {
    let hosts: &[&str] = match network {
        _ if !address.starts_with(':') => &[""],
        Network::Tcp4 => &["0.0.0.0"],
        Network::Tcp6 => &["[::]"],
        _ => &["[::]", "0.0.0.0"],
    };
    hosts.iter().map(|host| format!("{host}{address}")).collect()
}

fn cannot_listen(address: &str, error: std::io::Error) -> String {
    format!("cannot listen on `{address}`: {error}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bare_port_means_every_interface() {
        assert_eq!(candidates(Network::Tcp, ":9443"), ["[::]:9443", "0.0.0.0:9443"]);
        assert_eq!(candidates(Network::Tcp4, ":9443"), ["0.0.0.0:9443"]);
        assert_eq!(candidates(Network::Tcp, "localhost:1"), ["localhost:1"]);
    }
}
