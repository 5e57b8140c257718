//! Kubeconfigs: the controller's own, and those that tenants keep in Secrets.

use std::path::Path;

use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use kube::Config;
use kube::config::{AuthInfo, Kubeconfig};

use super::{describe, identity};

/// What a tenant's kubeconfig may ask for.
#[derive(Clone, Copy, Debug, Default)]
pub struct Allowed {
    pub exec: bool,
    pub insecure_tls: bool,
}

/// Loads the controller's kubeconfig from `file`, `KUBECONFIG`, the pod's service account or `~/.kube/config`.
///
/// A named file that cannot be read is an error. Falling back could lead to another cluster.
pub fn own(file: Option<&Path>) -> Result<Config, String> {
    let is_set = |name| std::env::var_os(name).is_some_and(|value| !value.is_empty());
    let read = match file {
        Some(file) => Kubeconfig::read_from(file),
        None if !is_set("KUBECONFIG") && is_set("KUBERNETES_SERVICE_HOST") => {
            return Config::incluster().map_err(|error| describe(&error));
        }
        None => Kubeconfig::read(),
    };
    // A parser's message can quote the file, tokens included.
    let config = read.and_then(Config::try_from).map_err(|error| match error {
        kube::config::KubeconfigError::ReadConfig(..) => error.to_string(),
        _ => "the kubeconfig is not valid, or its current context is incomplete".to_owned(),
    })?;
    with_usable_certificate(config).map_err(|why| format!("the kubeconfig cannot be used: {why}"))
}

/// Checks the client certificate, if there is one, so that a bad one gets a clear message.
fn with_usable_certificate(mut config: Config) -> Result<Config, String> {
    // The client hides the key in a secret type, and serializing is how to read it.
    let user = serde_json::to_value(&config.auth_info).unwrap_or_default();
    let read = |field: &str| match (user[format!("{field}-data")].as_str(), user[field].as_str()) {
        // kubectl passes over the line breaks that `base64` writes.
        (Some(data), _) if !data.is_empty() => BASE64
            .decode(data.replace(['\r', '\n'], ""))
            .map(Some)
            .map_err(|_| format!("its `{field}-data` is not base64")),
        (_, Some(file)) if !file.is_empty() => {
            std::fs::read(file).map(Some).map_err(|error| format!("cannot read its `{field}`: {error}"))
        }
        _ => Ok(None),
    };
    let auth = &mut config.auth_info;
    match (read("client-certificate")?, read("client-key")?) {
        (Some(certificate), Some(key)) => {
            identity::check(&certificate, &key)?;
            auth.client_certificate_data = Some(BASE64.encode(certificate));
            auth.client_key_data = Some(BASE64.encode([&key[..], b"\n"].concat()).into());
        }
        (Some(_), None) => return Err("it has a client certificate and no client key".to_owned()),
        // kubectl passes over a key that has no certificate.
        (None, _) => {
            auth.client_certificate_data = None;
            auth.client_certificate = None;
            auth.client_key_data = None;
            auth.client_key = None;
        }
    }
    Ok(config)
}

/// Parses a tenant's kubeconfig. No message quotes the content.
///
/// The credentials must be inline, because a path or a command would give access to those of the controller.
pub fn tenant(content: &[u8], allowed: Allowed) -> Result<Config, String> {
    let parsed = str::from_utf8(content)
        .ok()
        .and_then(|text| Kubeconfig::from_yaml(text.trim_start_matches('\u{feff}')).ok());
    let mut kubeconfig = parsed.ok_or("it is not a kubeconfig")?;
    let refuse = |is_used: bool, field: &str, way_out: &str| {
        if is_used { Err(format!("it sets `{field}`, which is refused: {way_out}")) } else { Ok(()) }
    };
    let context =
        kubeconfig.contexts.iter().find(|named| Some(&named.name) == kubeconfig.current_context.as_ref());
    let context = context.and_then(|named| named.context.clone()).ok_or("it has no current context")?;
    kubeconfig.clusters.retain(|named| named.name == context.cluster);
    kubeconfig.auth_infos.retain(|named| Some(&named.name) == context.user.as_ref());

    for cluster in kubeconfig.clusters.iter().filter_map(|named| named.cluster.as_ref()) {
        refuse(
            cluster.certificate_authority.is_some(),
            "certificate-authority",
            "use `certificate-authority-data`",
        )?;
        let is_unverified = cluster.insecure_skip_tls_verify == Some(true) && !allowed.insecure_tls;
        refuse(
            is_unverified,
            "insecure-skip-tls-verify",
            "the controller needs --insecure-kubeconfig-tls for that",
        )?;
    }
    for user in kubeconfig.auth_infos.iter_mut().filter_map(|named| named.auth_info.as_mut()) {
        refuse(user.token_file.is_some(), "tokenFile", "use `token`")?;
        refuse(user.client_certificate.is_some(), "client-certificate", "use `client-certificate-data`")?;
        refuse(user.client_key.is_some(), "client-key", "use `client-key-data`")?;
        refuse(user.auth_provider.is_some(), "auth-provider", "use a token or a client certificate")?;
        refuse(
            user.exec.is_some() && !allowed.exec,
            "exec",
            "the controller needs --insecure-kubeconfig-exec for that",
        )?;
        // The client would panic on a control character in a token.
        let written = serde_json::to_value(&*user).unwrap_or_default();
        if written["token"].as_str().is_some_and(|token| token.contains(char::is_control)) {
            return Err("its `token` has a line break or another control character".to_owned());
        }
        let AuthInfo { username, password, token, client_certificate_data, client_key_data, exec, .. } =
            std::mem::take(user);
        *user = AuthInfo {
            username,
            password,
            token,
            client_certificate_data,
            client_key_data,
            exec,
            ..AuthInfo::default()
        };
    }
    let config =
        Config::try_from(kubeconfig).map_err(|_| "its current context is incomplete or not valid")?;
    with_usable_certificate(config)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn written(cluster: &str, user: &str) -> String {
        format!(
            "current-context: a\ncontexts: [{{name: a, context: {{cluster: a, user: a}}}}]\n\
             clusters: [{{name: a, cluster: {{server: 'https://a.test', {cluster}}}}}]\n\
             users: [{{name: unused, user: {{tokenFile: b}}}}, {{name: a, user: {{{user}}}}}]"
        )
    }

    #[test]
    fn a_tenant_can_name_no_file_and_no_command() {
        for (cluster, user, field) in [
            ("certificate-authority: hunter2", "", "certificate-authority"),
            ("insecure-skip-tls-verify: true", "", "insecure-skip-tls-verify"),
            ("", "tokenFile: hunter2", "tokenFile"),
            ("", "client-certificate: hunter2", "client-certificate"),
            ("", "client-key: hunter2", "client-key"),
            ("", "auth-provider: {name: gcp, config: {cmd-path: hunter2}}", "auth-provider"),
            ("", "exec: {command: hunter2}", "exec"),
        ] {
            let error = tenant(written(cluster, user).as_bytes(), Allowed::default()).unwrap_err();
            assert!(error.contains(&format!("`{field}`")) && !error.contains("hunter2"), "{error}");
        }
        assert_eq!(tenant(b"users: hunter2", Allowed::default()).unwrap_err(), "it is not a kubeconfig");
    }

    #[test]
    fn flags_allow_a_command_and_unverified_tls() {
        let text = written("insecure-skip-tls-verify: true", "exec: {command: a}, as: admin");
        let config = tenant(text.as_bytes(), Allowed { exec: true, insecure_tls: true }).unwrap();
        assert!(config.accept_invalid_certs && config.auth_info.exec.is_some());
        assert_eq!(config.auth_info.impersonate, None);
    }

    #[test]
    fn it_reads_as_people_save_it() {
        let clean = written("", "token: a");
        for saved in [format!("\u{feff}{clean}"), clean.replace('\n', "\r\n"), format!("---\n{clean}\n---\n")]
        {
            assert_eq!(
                tenant(saved.as_bytes(), Allowed::default()).unwrap().cluster_url.host(),
                Some("a.test")
            );
        }
    }
}
