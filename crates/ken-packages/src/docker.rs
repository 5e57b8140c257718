//! The credentials of this machine's user, which are where Docker and KCL's tools keep them.

use std::io::Write;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs, io};

use docker_credential::{CredentialRetrievalError, DockerCredential};
use ken::Diagnostic;
use ken_project::packages::cannot_write;
use ken_project::replace_file;
use serde_json::{Value, json};

use crate::credentials::host_of;
use crate::registry::Registry;
use crate::{Credential, Fetcher, Result, codes};

/// Docker's file, and then those of KCL's tools.
pub fn files() -> Vec<PathBuf> {
    let variable = |name: &str| env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    let docker = variable("DOCKER_CONFIG").or_else(|| Some(variable("HOME")?.join(".docker")));
    let kcl = ken_project::stores().into_iter().map(|store| store.join(".kpm/config"));
    docker.into_iter().chain(kcl).map(|folder| folder.join("config.json")).collect()
}

fn key_of(host: &str) -> &str {
    if host == "docker.io" { "https://index.docker.io/v1/" } else { host }
}

/// The saved credential for `host`. The error says why a configured one could not be used.
pub fn credential(host: &str) -> std::result::Result<Option<Credential>, String> {
    let mut trouble = None;
    for (file, content) in files().iter().filter_map(|file| Some((file, read(file)?))) {
        match docker_credential::get_credential_from_reader(&content[..], key_of(host)) {
            Ok(DockerCredential::UsernamePassword(username, password)) => {
                return Ok(Some(Credential::new(host, username, password)));
            }
            Ok(DockerCredential::IdentityToken(token)) => {
                return Ok(Some(Credential::new(host, Credential::IDENTITY_TOKEN, token)));
            }
            Err(CredentialRetrievalError::NoCredentialConfigured) => {}
            // What a helper printed may be a secret.
            Err(CredentialRetrievalError::HelperFailure { helper, .. }) => {
                trouble = Some(format!("the credential helper `{helper}` gave none"));
            }
            Err(error) => trouble = Some(format!("{}: {}", file.display(), error.to_string().to_lowercase())),
        }
        let saved = Credential::from_docker_config(&content).unwrap_or_default();
        if let Some(found) = saved.into_iter().find(|saved| saved.host == host) {
            return Ok(Some(found));
        }
    }
    trouble.map_or(Ok(None), Err)
}

fn read(file: &Path) -> Option<Vec<u8>> {
    let content = fs::read(file).ok()?;
    Some(content.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&content).to_vec())
}

/// Tries the credential on its registry, and saves it as `docker login` would. Returns where it was saved.
pub fn log_in(fetcher: &Fetcher, credential: &Credential) -> Result<String> {
    let host = credential.host.as_str();
    Registry::connect(&fetcher.session(), host, "", Some(credential.clone()))?.check_login()?;
    let no_home =
        || Diagnostic::error(codes::LOGIN_REFUSED, "set HOME or DOCKER_CONFIG, to have a place for it");
    let file = files().into_iter().next().ok_or_else(no_home)?;
    let mut config = configuration(&file)?;
    if let Some(helper) = helper(&config, host) {
        let Credential { username, password, .. } = credential;
        let message = json!({"ServerURL": key_of(host), "Username": username, "Secret": password});
        if !ask(&helper, "store", &message.to_string()).unwrap_or(false) {
            let error =
                Diagnostic::error(codes::LOGIN_REFUSED, format!("`{helper}` did not store the login"));
            return Err(error
                .hint(format!("{} names it as the keeper of credentials", file.display()))
                .into());
        }
        return Ok(helper);
    }
    forget(&mut config, host);
    config["auths"][key_of(host)] = json!({"auth": credential.encoded()});
    let create = || {
        file.parent().map_or(Ok(()), fs::create_dir_all)?;
        fs::OpenOptions::new().append(true).create(true).mode(0o600).open(&file)
    };
    create().map_err(|error| cannot_write(&file, &error))?;
    replace_file(&file, format!("{config:#}\n").as_bytes())?;
    Ok(file.display().to_string())
}

/// Removes the credentials for a registry. Tells whether there were any.
pub fn log_out(registry: &str) -> Result<bool> {
    let host = host_of(registry);
    let mut had_any = false;
    for file in files() {
        let mut config = configuration(&file)?;
        had_any |= helper(&config, &host)
            .is_some_and(|helper| ask(&helper, "erase", key_of(&host)).unwrap_or(false));
        if forget(&mut config, &host) {
            replace_file(&file, format!("{config:#}\n").as_bytes())?;
            had_any = true;
        }
    }
    Ok(had_any)
}

fn configuration(file: &Path) -> Result<Value> {
    let content = read(file).filter(|content| !content.trim_ascii().is_empty());
    let config = content.map_or(Some(json!({})), |content| serde_json::from_slice(&content).ok());
    let config = config
        .filter(|config| config.is_object() && (config["auths"].is_object() || config["auths"].is_null()));
    let message = || format!("{} is no Docker configuration, so it is left alone", file.display());
    Ok(config.ok_or_else(|| Diagnostic::error(codes::LOGIN_REFUSED, message()))?)
}

fn forget(config: &mut Value, host: &str) -> bool {
    let Some(entries) = config.get_mut("auths").and_then(Value::as_object_mut) else { return false };
    let count = entries.len();
    entries.retain(|url, _| host_of(url) != host);
    entries.len() < count
}

fn helper(config: &Value, host: &str) -> Option<String> {
    let names = [&config["credHelpers"][key_of(host)], &config["credsStore"]];
    let name = names.into_iter().filter_map(Value::as_str).find(|name| !name.is_empty())?;
    Some(format!("docker-credential-{name}"))
}

fn ask(helper: &str, action: &str, message: &str) -> io::Result<bool> {
    let mut command = Command::new(helper);
    let mut child =
        command.arg(action).stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn()?;
    let written = child.stdin.take().map_or(Ok(()), |mut stdin| stdin.write_all(message.as_bytes()));
    Ok(child.wait()?.success() && written.is_ok())
}
