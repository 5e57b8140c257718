//! The cluster and the identity with which a run's objects are read and written.

use serde_json::Value as Json;

use super::Attempt;
use super::inputs::decode;
use crate::api::reason::RECONCILIATION_FAILED;
use crate::api::{Key, SecretKey};
use crate::cluster::kubeconfig::{self, Allowed};
use crate::cluster::{Cluster, Path};
use crate::failure::Failure;

impl Attempt<'_> {
    /// The cluster that the run applies to, accessed as the run's service account if it has one.
    pub(super) async fn tenant(&mut self) -> Result<Cluster, Failure> {
        let cluster = match self.run.spec.kube_config.clone() {
            Some(remote) => self.remote(&remote.secret_ref).await?,
            None => self.controller.cluster.clone(),
        };
        Ok(match self.account() {
            Some(account) => cluster.impersonating(&account),
            None => cluster,
        })
    }

    /// The name of the run's kubeconfig Secret or service account, if that no longer exists.
    pub(super) async fn lost_identity(&self) -> Result<Option<String>, Failure> {
        let (kind, plural, key) = match (&self.run.spec.kube_config, self.account()) {
            (Some(remote), _) => {
                ("Secret", "secrets", Key::new(&self.run.metadata.namespace, &remote.secret_ref.name))
            }
            (None, Some(account)) => ("ServiceAccount", "serviceaccounts", account),
            (None, None) => return Ok(None),
        };
        let name = format!("{kind}/{key}");
        let Ok(path) = Path::core(plural, &key) else { return Ok(Some(name)) };
        let found = self.controller.cluster.get_metadata(&path).await;
        let found = found.map_err(|error| Failure::request(RECONCILIATION_FAILED, &name, &error))?;
        Ok(if found.is_none() { Some(name) } else { None })
    }

    fn account(&self) -> Option<Key> {
        let names = [&self.run.spec.service_account_name, &self.controller.flags.default_service_account];
        names
            .into_iter()
            .flatten()
            .find(|name| !name.is_empty())
            .map(|name| Key::new(&self.run.metadata.namespace, name))
    }

    async fn remote(&mut self, SecretKey { name, key }: &SecretKey) -> Result<Cluster, Failure> {
        let fail = |why: &str| {
            Failure::new(
                RECONCILIATION_FAILED,
                format!("cannot use the kubeconfig in the Secret {name}: {why}"),
            )
        };
        let secret = self.read_local("Secret", name).await?.ok_or_else(|| fail("it was not found"))?;
        let keys = if key.is_empty() { vec!["value", "value.yaml"] } else { vec![key.as_str()] };
        let content = keys.iter().map(|key| &secret["data"][key]).find(|value| Json::is_string(value));
        let content =
            decode(content.ok_or_else(|| fail(&format!("it has no key `{}`", keys.join("` or `"))))?);

        let digest = ken::digest(&content);
        let kept = self.memory.remote.take().filter(|(of, _)| *of == digest);
        let flags = &self.controller.flags;
        let allowed =
            Allowed { exec: flags.insecure_kubeconfig_exec, insecure_tls: flags.insecure_kubeconfig_tls };
        let cluster = match kept {
            Some((_, cluster)) => cluster,
            None => {
                let config = kubeconfig::tenant(&content, allowed).map_err(|why| fail(&why))?;
                let cluster = Cluster::new(config)
                    .map_err(|_| fail("its credentials or certificates are not valid"))?;
                cluster.behind(&self.controller.fence)
            }
        };
        if self.run.spec.persistent_client != Some(false) {
            self.memory.remote = Some((digest, cluster.clone()));
        }
        Ok(cluster)
    }
}
